package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
)

// A Setting is one of the flags that serve takes.
type Setting struct {
	// Flag has its dashes. Variable gives the flag's default.
	Flag, Variable string
	// Values is empty if the flag is not set. That of a switch is never written.
	Values           []string
	IsSwitch, IsPath bool
	// IsPair is true of values such as NAME=FILE. IsPath is then about what follows the name.
	IsPair bool
	// Typed is false if the values came from Variable.
	Typed bool
	// Overridden is true of a variable's address that the client properties file takes the place of.
	Overridden bool
}

// authVariables are what a client properties file may rely on: JAAS, Kerberos, AWS, and the way to a token endpoint.
var authVariables = []string{
	"KAFKA_OPTS", "KRB5_CONFIG", "KRB5CCNAME", "SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY",
	"AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
}

// mayHoldSecret is true of an address with a user or a query, and of a property such as password=x.
func mayHoldSecret(value string) bool { return strings.ContainsAny(value, "@?=") }

// arguments gives serve's command line, and the variables from which it takes the other settings.
func (p *Plan) arguments(settings []Setting) (args, variables []string, err error) {
	args = []string{"serve"}
	for _, setting := range settings {
		words, err := p.words(setting)
		if err != nil {
			return nil, nil, fmt.Errorf("nothing was changed, because %s %w", setting.Flag, err)
		}
		args = append(args, words...)
		if len(words) == 0 && setting.Variable != "" && !slices.Contains(variables, setting.Variable) {
			variables = append(variables, setting.Variable)
		}
	}
	if slices.Contains(args, "--command-config") || slices.Contains(args, "--cluster") {
		variables = append(variables, authVariables...)
	} else if !slices.Contains(args, "--bootstrap-server") && !slices.Contains(args, "--offline") {
		variables = append(variables, authVariables...)
		p.note("No broker is stored, so the server takes each NAME.properties in kafka-lag/clusters under your config folder. " +
			"For another cluster, install again with --bootstrap-server, --command-config or --cluster.")
	}
	// Agents do not promise to start a server in the project's folder.
	switch {
	case slices.Contains(args, "--workspace") || p.agent.tellsProject:
	case p.agent.workspace != "":
		args = append(args, "--workspace", p.agent.workspace)
	case p.target.Project && !workspace.HoldsHome(p.base):
		args = append(args, "--workspace", p.base)
	}
	return args, variables, nil
}

// words is one setting's part of the command line. No error or note quotes a value that may be secret.
func (p *Plan) words(setting Setting) ([]string, error) {
	if setting.Overridden && len(setting.Values) > 0 {
		p.note("%s is not stored, since the client properties file sets that address, or cannot be read.", setting.Variable)
		return nil, nil
	}
	var words []string
	for _, value := range setting.Values {
		if setting.IsSwitch {
			return []string{setting.Flag}, nil
		}
		if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, errors.New("holds a control character, such as a line end, or is not UTF-8")
		}
		name, isFile := "", false
		if before, after, found := strings.Cut(value, "="); found && setting.IsPair && !mayHoldSecret(before) {
			name, value = before+"=", after
		}
		if setting.IsPath && setting.IsPair == (name != "") && !strings.HasPrefix(value, "${") { // which the agent expands
			value = absolute(value)
			_, err := os.Stat(value)
			isFile = err == nil
			if !isFile && !mayHoldSecret(value) {
				p.note("%s names %s, which does not exist yet.", setting.Flag, quote.Name(value))
			}
		}
		switch {
		case isFile || !mayHoldSecret(value):
			words = append(words, setting.Flag, name+value)
		case setting.Variable == "":
			return nil, errors.New("may hold a password, and passwords are never stored; put Kafka's credentials in a client properties file")
		case setting.Typed:
			return nil, fmt.Errorf("may hold a password, and passwords are never stored; put Kafka's credentials in the --command-config file, "+
				"or leave the flag out and set %s where the agent starts", setting.Variable)
		default:
			p.note("%s may hold a password, so it is not stored. The server gets it only if the agent is started with that variable set.", setting.Variable)
			return nil, nil
		}
	}
	return words, nil
}

func absolute(path string) string {
	path = workspace.ExpandHome(path)
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
