// Package connection turns the operator's settings into a way to reach the brokers, and a failure to reach them into its fix.
package connection

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/properties"
	"kafkalag/internal/quote"
	"kafkalag/internal/workspace"
)

// Settings say how to reach the cluster. They come from the operator, never from a tool's arguments.
type Settings struct {
	// BootstrapServers is a comma-separated list. It overrides the one in CommandConfig.
	BootstrapServers string
	// CommandConfig is the path of a client properties file, in the spelling of Kafka's tools or of kcat.
	CommandConfig string
	// Offline forbids every connection.
	Offline bool
}

// A Route is the brokers to begin with, and how to sign in to them.
type Route struct {
	Brokers []string
	Options []kgo.Opt
	// tls is nil for a connection in the clear.
	tls *tls.Config
}

// ErrOffline is the answer to whatever needs a connection while Offline is set.
var ErrOffline = errors.New("--offline is set, so no connection is opened; give diagnose_offline pasted output, logs or a capture")

// clientConfig is the content of a CommandConfig. Its values are secrets: no error may quote one.
type clientConfig struct {
	path   string
	values map[string]string
}

// first gives the value of the first key that is set. Java and librdkafka spell most settings differently.
func (c clientConfig) first(keys ...string) string {
	for _, key := range keys {
		if value := c.values[key]; value != "" {
			return value
		}
	}
	return ""
}

var (
	unexpanded = regexp.MustCompile(`\$\{[\w:.-]+\}`)
	scheme     = regexp.MustCompile(`^\w+://`)
)

// Route reads the settings and the files that they name. It opens no connection.
func (s Settings) Route() (Route, error) {
	if s.Offline {
		return Route{}, ErrOffline
	}
	if variable := unexpanded.FindString(s.BootstrapServers + " " + s.CommandConfig); variable != "" {
		return Route{}, fmt.Errorf("the settings hold %s, which the MCP client did not expand; set that variable, or write its value into the server's configuration", variable)
	}
	config, err := readClientConfig(s.CommandConfig)
	if err != nil {
		return Route{}, fmt.Errorf("--command-config %s: %w", quote.Name(s.CommandConfig), err)
	}
	list := cmp.Or(s.BootstrapServers, config.first("bootstrap.servers", "metadata.broker.list"))
	brokers := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	if len(brokers) == 0 {
		return Route{}, errors.New("no broker is set; start the server with --bootstrap-server HOST:PORT, or set KAFKA_BOOTSTRAP_SERVERS")
	}
	for i, broker := range brokers {
		if strings.Contains(broker, "@") {
			return Route{}, errors.New("a broker address holds an @; give HOST:PORT alone, and credentials in --command-config")
		}
		brokers[i] = scheme.ReplaceAllString(broker, "") // Java takes PLAINTEXT://host:9092 too
		if _, _, err := net.SplitHostPort(brokers[i]); err != nil {
			brokers[i] = net.JoinHostPort(strings.Trim(brokers[i], "[]"), "9092")
		}
	}
	route := Route{Brokers: brokers}
	if err := config.secure(&route); err != nil {
		return Route{}, fmt.Errorf("--command-config %s: %w", quote.Name(s.CommandConfig), err)
	}
	route.Options = append(route.Options, kgo.Dialer(route.Dial))
	return route, nil
}

func readClientConfig(path string) (clientConfig, error) {
	if path == "" {
		return clientConfig{}, nil
	}
	data, err := readSmallFile(path)
	if err != nil {
		return clientConfig{}, err
	}
	file, err := properties.Parse(data)
	if err != nil {
		return clientConfig{}, err
	}
	return clientConfig{path, file.Values()}, nil
}

// readSmallFile leaves the path out of its errors, since a misplaced secret may stand there.
func readSmallFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.New("the file does not exist, or may not be read; give its absolute path")
	}
	if !info.Mode().IsRegular() || info.Size() > workspace.MaxFileSize {
		return nil, errors.New("it is not a plain file of at most 1 MB")
	}
	data, err := os.ReadFile(path)
	return data, errors.Unwrap(err)
}

func (c clientConfig) secure(r *Route) error {
	protocol := strings.ToUpper(cmp.Or(c.first("security.protocol"), "PLAINTEXT"))
	switch protocol {
	case "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL":
	default:
		return errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, with no quotes or comment after it")
	}
	if strings.HasSuffix(protocol, "SSL") {
		config, err := c.tls()
		if err != nil {
			return err
		}
		r.tls = config
	}
	if strings.HasPrefix(protocol, "SASL") {
		mechanism, err := c.sasl()
		if err != nil {
			return err
		}
		r.Options = append(r.Options, kgo.SASL(mechanism))
	}
	return nil
}
