package connection

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/properties"
)

// clientConfig is the content of a CommandConfig, or of a JAAS entry in it. Its values are secrets: no error may quote one.
type clientConfig struct {
	path   string
	values map[string]string
	// unusable names the first setting that was asked for and cannot be taken as it stands. One that is never used does no harm.
	unusable error
	// tunnel is the one that holds for this file, whoever set it.
	tunnel tunnel
}

var (
	kcatOnly = lazy.Regexp(`(^|[\r\n])\s*(metadata\.broker\.list|sasl\.(mechanisms|username|password|oauthbearer\.(method|client\.secret)|kerberos\.(keytab|principal))|ssl\.(ca|certificate|key)\.location)\s*=`)
	javaOnly = lazy.Regexp(`(^|[\r\n])\s*(sasl\.jaas\.config|ssl\.truststore\.)|-----BEGIN.*\\[\r\n]`)

	providerReference = lazy.Regexp(`\$\{\w+:[^-}\s][^}\s]*\}`)
	placeholder       = lazy.Regexp(`\$\{[A-Za-z_][\w.-]*(:-[^}]*)?\}|\{\{ *[\w.]+ *\}\}`)
)

func readClientConfig(path string) (*clientConfig, error) {
	if path == "" {
		return &clientConfig{}, nil
	}
	path = workspace.ExpandHome(path)
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if kcatOnly().Match(text) && !javaOnly().Match(text) {
		text = bytes.ReplaceAll(text, []byte(`\`), []byte(`\\`)) // kcat knows no escapes
	}
	file, err := properties.Parse(text)
	if err != nil {
		return nil, err
	}
	return &clientConfig{path: path, values: file.Values()}, nil
}

// first gives the value of the first key that is set. Java and librdkafka spell most settings differently.
func (c *clientConfig) first(keys ...string) string {
	_, value := c.find(keys...)
	return value
}

// find also says which key that was.
func (c *clientConfig) find(keys ...string) (key, value string) {
	for _, key := range keys {
		if value := c.values[key]; value != "" {
			c.checkUsable(key, value)
			return key, value
		}
	}
	return "", ""
}

func (c *clientConfig) checkUsable(key, value string) {
	switch {
	case c.unusable != nil:
	case strings.ContainsRune(value, utf8.RuneError):
		c.unusable = fmt.Errorf("%s holds a character in another encoding; save the file as UTF-8", key)
	case !strings.Contains(value, "{"):
	case providerReference().MatchString(value):
		c.unusable = fmt.Errorf("%s refers to a config provider, as in ${file:...} or ${env:...}, and providers are not run; write the value itself into a copy of the file", key)
	case placeholder().MatchString(value):
		c.unusable = fmt.Errorf("%s holds a ${VARIABLE} or {{ PLACEHOLDER }} that nothing filled in; write the value itself, for instance with envsubst", key)
	}
}

// locate looks for a relative path beside the config file first, since a server does not choose its working folder.
func (c *clientConfig) locate(path string) string {
	path = workspace.ExpandHome(path)
	beside := filepath.Join(filepath.Dir(c.path), path)
	if _, err := os.Stat(beside); err == nil && !filepath.IsAbs(path) {
		return beside
	}
	return path
}

// readSmallFile leaves the path out of its errors, since a misplaced secret may stand there.
func readSmallFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.New("the file does not exist or is not readable; give its absolute path")
	}
	if !info.Mode().IsRegular() || info.Size() > workspace.MaxFileSize {
		return nil, errors.New("it is not a regular file of at most 1 MB")
	}
	data, err := os.ReadFile(path)
	return data, errors.Unwrap(err)
}

func readText(path string) ([]byte, error) {
	data, err := readSmallFile(path)
	return decodeText(data), err
}

func decodeText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // these decoders replace what they cannot read
	return text
}
