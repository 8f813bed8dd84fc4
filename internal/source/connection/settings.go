// Package connection turns the operator's settings into a way to reach the brokers, and a failure to reach them into its fix.
package connection

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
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

// A Route is the bootstrap servers, and how to authenticate to them. It serves one client.
type Route struct {
	Brokers []string
	Options []kgo.Opt
	// tls is nil for a plaintext connection.
	tls *tls.Config
	// auth is the zero value without SASL.
	auth authentication
}

// ErrOffline is the answer to whatever needs a connection while Offline is set.
var ErrOffline = ref.Errorf("--offline is set, so no connection is opened; give %s pasted output, logs or a capture", ref.DiagnoseOffline)

var (
	variable = lazy.Regexp(`\$\{[\w:.-]+\}?|^\$\w+|^%\w+%`)
	// brokerAddress has a scheme since Java takes PLAINTEXT://host:9092 too.
	brokerAddress = lazy.Regexp(`^(?:\w+://)?(?:([\pL\w.-]+)|\[([\w:.%]+)\])(?::(\d+))?/?$`)
)

// Route reads the settings and the files that they name. It opens no connection.
func (s Settings) Route() (Route, error) {
	if s.Offline {
		return Route{}, ErrOffline
	}
	if name := cmp.Or(variable().FindString(s.BootstrapServers), variable().FindString(s.CommandConfig)); name != "" {
		return Route{}, fmt.Errorf("the settings hold %s, which the MCP client did not expand; set that variable, or write its value into the server's configuration", name)
	}
	inFile := func(err error) error { return fmt.Errorf("--command-config %s: %w", quote.Name(s.CommandConfig), err) }
	config, err := readClientConfig(s.CommandConfig)
	if err != nil {
		return Route{}, inFile(err)
	}
	list := s.BootstrapServers
	if list == "" {
		list = config.first("bootstrap.servers", "metadata.broker.list")
	}
	route, err := config.route()
	if err = cmp.Or(config.unusable, err); err != nil {
		return Route{}, inFile(err)
	}
	if list == "" && s.CommandConfig != "" {
		return Route{}, inFile(errors.New("no broker is set; add bootstrap.servers to the file, with no prefix such as spring.kafka, or give --bootstrap-server HOST:PORT"))
	}
	route.Brokers, err = parseBrokers(list)
	return route, err
}

// parseBrokers quotes no faulty address, since that may be a URL with a password, or a connection string.
func parseBrokers(list string) ([]string, error) {
	const defaultPort = "9092"
	brokers := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(brokers) == 0 {
		return nil, errors.New("no broker is set; start kafka-lag with --bootstrap-server HOST:PORT, or set KAFKA_BOOTSTRAP_SERVERS")
	}
	for i, broker := range brokers {
		parts := brokerAddress().FindStringSubmatch(broker)
		if parts == nil || parts[2] != "" && !isIP(parts[2]) {
			return nil, fmt.Errorf("broker address %d is not HOST:PORT; separate addresses by commas, with no quotes or comment and no brackets around the list, and give credentials in --command-config", i+1)
		}
		port := cmp.Or(parts[3], defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, fmt.Errorf("the port of broker address %d must be from 1 to 65535", i+1)
		}
		brokers[i] = net.JoinHostPort(parts[1]+parts[2], port)
	}
	return brokers, nil
}

// isIP tells [::1] from a list that was copied with its brackets, as Java logs it.
func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// route is all of a Route but its brokers.
func (c *clientConfig) route() (r Route, err error) {
	protocol := strings.ToUpper(cmp.Or(c.first("security.protocol"), "PLAINTEXT"))
	switch protocol {
	case "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL":
	default:
		return r, errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, with no quotes or comment after it")
	}
	if strings.HasSuffix(protocol, "SSL") {
		if r.tls, err = c.tls(); err != nil {
			return r, err
		}
	}
	r.Options = []kgo.Opt{kgo.Dialer(r.Dial)}
	if strings.HasPrefix(protocol, "SASL") {
		if r.auth, err = c.sasl(); err != nil {
			return r, err
		}
		r.Options = append(r.Options, kgo.SASL(r.auth.mechanism))
	}
	return r, nil
}
