package connection

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"kafkalag/internal/text/lazy"
)

var (
	// Quoted text is matched along with comments, so that the // of a URL does not begin one.
	jaasToken  = lazy.Regexp(`(?s)//[^\n]*|/\*.*?\*/|([\w.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))|([\w.]+)\s*\{|(\})`)
	jaasEscape = lazy.Regexp(`\\(.)`)
	jvmOption  = lazy.Regexp(`-D([\w.]+)==?(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)
)

// jaas gives the options of the login module. As in Java, sasl.jaas.config comes before the file that the JVM is given.
func (c *clientConfig) jaas() (*clientConfig, error) {
	if entry := c.first("sasl.jaas.config"); entry != "" {
		return &clientConfig{path: c.path, values: jaasOptions(entry, "")}, nil
	}
	path := jvmProperty("java.security.auth.login.config")
	if path == "" || c.first("sasl.username", "sasl.kerberos.principal", "sasl.kerberos.keytab", "sasl.oauthbearer.method") != "" {
		return &clientConfig{}, nil
	}
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("the JAAS file that KAFKA_OPTS names: %w", err)
	}
	options := jaasOptions(string(text), "KafkaClient")
	if len(options) == 0 {
		return nil, errors.New("the JAAS file that KAFKA_OPTS names has no KafkaClient section with options; add one, or set sasl.jaas.config")
	}
	for _, value := range options {
		c.checkUsable("the JAAS file that KAFKA_OPTS names", value)
	}
	return &clientConfig{path: path, values: options}, nil
}

// jaasOptions reads the options in one section. Those of sasl.jaas.config stand in none.
func jaasOptions(text, section string) map[string]string {
	options, current := map[string]string{}, ""
	for _, token := range jaasToken().FindAllStringSubmatch(text, -1) {
		switch name, opened, closed := token[1], token[5], token[6]; {
		case opened != "" || closed != "":
			current = opened
		case name != "" && current == section:
			options[name] = jaasEscape().ReplaceAllString(cmp.Or(token[2:5]...), "$1")
		}
	}
	return options
}

// jvmProperty reads KAFKA_OPTS, through which Kafka's tools get what a properties file cannot hold.
func jvmProperty(name string) (value string) {
	for _, option := range jvmOption().FindAllStringSubmatch(os.Getenv("KAFKA_OPTS"), -1) {
		if option[1] == name {
			value = cmp.Or(option[2:]...)
		}
	}
	return value
}
