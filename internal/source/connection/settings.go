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
	// BootstrapServers is a comma-separated list. It overrides the one in CommandConfig where both were typed.
	BootstrapServers string
	// CommandConfig is the path of a client properties file, in the spelling of Kafka's tools or of kcat.
	CommandConfig string
	// Offline forbids every connection.
	Offline bool
	// Proxy is the URL of a SOCKS5 server, which may hold a password.
	Proxy string
	// BrokerMap is a comma-separated list of ADVERTISED=LOCAL. It overrides the one in CommandConfig.
	BrokerMap string
	// Name is set for a cluster that is known by its file. A proxy in that file then overrides Proxy, and not the reverse.
	Name string
	// FromVariable is the zero value where every setting was typed.
	FromVariable Origins
	// VariableBootstrapServers is KAFKA_BOOTSTRAP_SERVERS, even where a flag overrides it. A variable's file that names no brokers is for these.
	VariableBootstrapServers string
	// NoBroker, if set, says what to do about there being neither BootstrapServers nor CommandConfig.
	NoBroker error
}

// A Route is the bootstrap servers, and how to authenticate to them. It serves one client.
type Route struct {
	Brokers []string
	Options []kgo.Opt
	// tls is nil for a plaintext connection.
	tls *tls.Config
	// auth is the zero value without SASL.
	auth   authentication
	tunnel tunnel
	named  bool
}

// ErrOffline is the answer to whatever needs a connection while Offline is set.
var ErrOffline = ref.Errorf("--offline is set, so no connection is opened; give %s pasted output, logs or a capture", ref.DiagnoseOffline)

var (
	variable = lazy.Regexp(`\$\{[\w:.-]+\}?|^\$\w+|^%\w+%`)
	// brokerAddress has a scheme since Java takes PLAINTEXT://host:9092 too.
	brokerAddress = lazy.Regexp(`^(?:\w+://)?(?:([\pL\w.-]+)|\[([\w:.%]+)\])(?::(\d+))?/?$`)
	hasPort       = lazy.Regexp(`:\d+/?$`)
)

// Route reads the settings and the files that they name. It opens no connection.
func (s Settings) Route() (Route, error) {
	config, err := s.read()
	if err != nil {
		return Route{}, err
	}
	list, err := s.brokerList(config)
	if err != nil {
		return Route{}, err
	}
	route, err := config.route()
	if err = cmp.Or(config.unusable, err); err != nil {
		return Route{}, s.inFile(err)
	}
	route.named = s.Name != ""
	if list == "" && s.CommandConfig != "" {
		return Route{}, s.inFile(errors.New("no broker is set; add bootstrap.servers to the file, with no prefix such as spring.kafka" + route.spell(", or give --bootstrap-server HOST:PORT", "")))
	}
	if list == "" && s.NoBroker != nil {
		return Route{}, fmt.Errorf("no broker is set; %w", s.NoBroker)
	}
	route.Brokers, err = parseBrokers(list)
	for i, broker := range route.Brokers {
		route.Brokers[i] = route.tunnel.nameOf(broker)
	}
	route.Options = append(route.Options, kgo.Dialer(route.Dial))
	return route, err
}

// read comes before every connection, to Kafka or to anything beside it.
func (s Settings) read() (*clientConfig, error) {
	if s.Offline {
		return nil, ErrOffline
	}
	if name := cmp.Or(variable().FindString(s.BootstrapServers), variable().FindString(s.CommandConfig)); name != "" {
		return nil, fmt.Errorf("the settings hold %s, which the MCP client did not expand; set that variable, or write its value into the server's configuration", name)
	}
	config, err := readClientConfig(s.CommandConfig)
	if err != nil {
		return nil, s.inFile(err)
	}
	config.tunnel, err = s.tunnel(config)
	if faulty := cmp.Or(config.checkOwnKeys(), config.unusable); faulty != nil {
		return nil, s.inFile(faulty)
	}
	return config, err
}

func (s Settings) inFile(err error) error {
	flag := "--command-config"
	if s.Name != "" {
		flag = "--cluster file"
	}
	return fmt.Errorf("%s %s: %w", flag, quote.Name(s.CommandConfig), err)
}

// spell chooses how an error names a setting: a named cluster takes none but from its file.
func (r Route) spell(asFlag, inFile string) string {
	if r.named {
		return inFile
	}
	return asFlag
}

func (c *clientConfig) brokers() string { return c.first("bootstrap.servers", "metadata.broker.list") }

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// parseBrokers quotes no faulty address, since that may be a URL with a password, or a connection string.
func parseBrokers(list string) ([]string, error) {
	const defaultPort = "9092"
	brokers := splitList(list)
	if len(brokers) == 0 {
		return nil, errors.New("no broker is set; start kafka-lag with --bootstrap-server HOST:PORT, or set KAFKA_BOOTSTRAP_SERVERS")
	}
	for i, broker := range brokers {
		parts := brokerAddress().FindStringSubmatch(broker)
		if parts == nil || parts[2] != "" && !isIP(parts[2]) {
			return nil, fmt.Errorf("broker address %d is not HOST:PORT; separate addresses by commas, with no quotes or comment and no brackets around the list, and give credentials in the properties file", i+1)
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
	r.tunnel = c.tunnel
	if strings.HasPrefix(protocol, "SASL") {
		if r.auth, err = c.sasl(); err != nil {
			return r, err
		}
		r.Options = append(r.Options, kgo.SASL(r.auth.mechanism))
	}
	return r, nil
}
