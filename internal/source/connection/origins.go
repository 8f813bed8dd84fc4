package connection

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/text/quote"
)

// Origins say which settings came from a variable, and not from a flag.
// A variable may be left over from work on another cluster, so it never pairs one cluster's credentials with another's address.
type Origins struct {
	BootstrapServers, CommandConfig, Proxy, PrometheusURL, ConnectURL bool
}

// FileOverrides reports whether an address in the file takes the place of one that is set outside it.
// A typed file overrides a variable, and the file of a named cluster overrides a flag too.
func (s Settings) FileOverrides(isFromVariable bool) bool {
	return s.Name != "" || isFromVariable && !s.FromVariable.CommandConfig
}

// brokerList gives the bootstrap servers that the file's credentials may go to.
func (s Settings) brokerList(c *clientConfig) (string, error) {
	if s.BootstrapServers == "" || s.FileOverrides(s.FromVariable.BootstrapServers) && c.brokers() != "" {
		return c.brokers(), nil
	}
	if !s.FromVariable.CommandConfig {
		return s.BootstrapServers, nil
	}
	own, where := c.brokers(), "its bootstrap.servers"
	if own == "" {
		own, where = s.VariableBootstrapServers, "KAFKA_BOOTSTRAP_SERVERS"
	}
	if own == "" {
		return s.BootstrapServers, nil
	}
	given, err := parseBrokers(s.BootstrapServers)
	if err != nil {
		return "", err
	}
	allowed, err := parseBrokers(own)
	if err != nil {
		return "", s.inFile(fmt.Errorf("%s: %w", where, err))
	}
	for _, broker := range given {
		isSame := func(other string) bool { return strings.EqualFold(c.tunnel.nameOf(broker), c.tunnel.nameOf(other)) }
		if !slices.ContainsFunc(allowed, isSame) {
			setting := nameOfSetting(s.FromVariable.BootstrapServers, "KAFKA_BOOTSTRAP_SERVERS", "--bootstrap-server")
			return "", s.mismatch(setting, strings.Join(given, ","), where, strings.Join(allowed, ","))
		}
	}
	return s.BootstrapServers, nil
}

// yieldsProxyTo is false for a variable that names the file's own proxy, as one does to add the password.
func (s Settings) yieldsProxyTo(c *clientConfig) bool {
	isSame := s.FromVariable.Proxy && proxyHost(s.Proxy) == proxyHost(c.values[keyProxy])
	return s.FileOverrides(s.FromVariable.Proxy) && !isSame
}

// checkProxy refuses a proxy other than the one in a variable's file.
func (s Settings) checkProxy(c *clientConfig) error {
	own, inFile := c.values[keyProxy]
	if !inFile || !s.FromVariable.CommandConfig || s.Proxy == "" || proxyHost(s.Proxy) == proxyHost(own) {
		return nil
	}
	return s.mismatch(nameOfSetting(s.FromVariable.Proxy, "KAFKA_LAG_PROXY", "--proxy"), proxyHost(s.Proxy), "its "+keyProxy, proxyHost(own))
}

// proxyHost is safe to show.
func proxyHost(address string) string {
	if proxy, _ := parseProxy(address); proxy != nil {
		return strings.ToLower(proxy.Host)
	}
	return "no proxy"
}

func nameOfSetting(isFromVariable bool, variable, flag string) string {
	if isFromVariable {
		return variable
	}
	return flag
}

func (s Settings) mismatch(setting, given, where, own string) error {
	return fmt.Errorf("%s is %s, but the file of KAFKA_COMMAND_CONFIG, %s, belongs with %s (%s), so no connection is opened; "+
		"unset the variable that is not meant or, to use the two together, give both as flags",
		setting, quote.Text(given), quote.Name(s.CommandConfig), quote.Text(own), where)
}

// Unpaired says which addresses from variables must not be stored as flags beside the file, since a flag would override it.
// An error means that the file and an address do not belong together. It opens no connection.
func (s Settings) Unpaired() (Origins, error) {
	config, err := readClientConfig(s.CommandConfig)
	if err != nil && s.FromVariable.CommandConfig && s.BootstrapServers+s.Proxy != "" {
		return Origins{}, fmt.Errorf("the file of KAFKA_COMMAND_CONFIG cannot be compared with the brokers and the proxy: %w", err)
	}
	if config == nil { // a file that cannot be read yet may come to name any address
		return s.FromVariable, nil
	}
	if s.FromVariable.CommandConfig {
		if config.tunnel, err = s.tunnel(config); err != nil {
			return Origins{}, err
		}
		if _, err := s.brokerList(config); err != nil {
			return Origins{}, err
		}
	}
	_, hasProxy := config.values[keyProxy]
	return Origins{
		BootstrapServers: s.FileOverrides(s.FromVariable.BootstrapServers) && config.brokers() != "",
		Proxy:            hasProxy && s.yieldsProxyTo(config),
		PrometheusURL:    s.FileOverrides(s.FromVariable.PrometheusURL) && config.first(keyPrometheusURL) != "",
		ConnectURL:       s.FileOverrides(s.FromVariable.ConnectURL) && config.first(keyConnectURL) != "",
	}, nil
}
