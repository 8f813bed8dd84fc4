package install

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kafkalag/internal/install/mcpconfig"
	"kafkalag/internal/text/quote"
)

// maxNameLength keeps a server's name and a tool's together under Cursor's limit of 60 characters.
const maxNameLength = 40

// A Target says which entry of which agent is meant.
type Target struct {
	Agent, Name string
	// Project means the current folder's configuration, and not the user's.
	Project bool
	// Program is the path of this binary.
	Program string
}

// A Plan is all that a command will change. Every file is read and parsed before any is written.
type Plan struct {
	target Target
	agent  agent
	// base is the home folder or the project.
	base               string
	configs            []config
	skill, receiptFile *change
	receipt            *receipt
	notes              []string
}

// A config is one of an agent's lists of servers.
type config struct {
	*change
	parsed *mcpconfig.File
}

func newPlan(target Target) (_ *Plan, err error) {
	index := slices.Index(Agents(), target.Agent)
	if index < 0 {
		return nil, fmt.Errorf("there is no client %s; choose one of %s", quote.Name(target.Agent), strings.Join(Agents(), ", "))
	}
	if !regexp.MustCompile(`^\w[\w-]*$`).MatchString(target.Name) || len(target.Name) > maxNameLength {
		return nil, fmt.Errorf("--name takes up to %d letters, digits, hyphens and underscores, such as kafka-lag-prod", maxNameLength)
	}
	p := &Plan{target: target, agent: agents()[index]}
	if p.base, err = baseFolder(target.Project); err != nil {
		return nil, err
	}
	place := p.agent.place(p.base, target.Project)
	for _, path := range place.configs {
		c, err := openConfig(path)
		if err != nil {
			return nil, refusal(path, err)
		}
		if server, exists := c.parsed.Servers[target.Name]; exists && !p.isOurs(server) {
			return nil, refusal(path, fmt.Errorf("its server %s does not run kafka-lag; choose another --name, or remove that entry yourself", target.Name))
		}
		if !slices.ContainsFunc(p.configs, func(other config) bool { return other.path == c.path }) {
			p.configs = append(p.configs, c)
		}
	}
	skillPath, receiptPath := filepath.Join(place.skill, "SKILL.md"), filepath.Join(place.skill, receiptName)
	if p.skill, err = open(skillPath); err != nil {
		return nil, refusal(skillPath, err)
	}
	if p.receiptFile, err = open(receiptPath); err == nil {
		p.receipt, err = parseReceipt(p.receiptFile)
	}
	if err != nil {
		return nil, refusal(receiptPath, err)
	}
	return p, nil
}

func baseFolder(isProject bool) (string, error) {
	if isProject {
		return os.Getwd()
	}
	return os.UserHomeDir()
}

func openConfig(path string) (config, error) {
	file, err := open(path)
	if err != nil {
		return config{}, err
	}
	parsed, err := mcpconfig.Parse(path, file.before.text)
	return config{file, parsed}, err
}

func refusal(path string, err error) error {
	return fmt.Errorf("nothing was changed, because of %s: %w", quote.Text(path), err)
}

// isOurs also knows an entry that was written by hand, or by a copy of the binary in another folder.
func (p *Plan) isOurs(server mcpconfig.Server) bool {
	program := filepath.Base(server.Command())
	return server.Command() == p.target.Program || program == DefaultName ||
		strings.HasPrefix(program, DefaultName) && slices.Contains(server.List("args"), "serve")
}

func (p *Plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// changes are in the order in which a run that fails half way can be repeated, or undone.
func (p *Plan) changes() []*change {
	changes := []*change{p.receiptFile, p.skill}
	for _, c := range p.configs {
		changes = append(changes, c.change)
	}
	if !p.receiptFile.after.exists {
		slices.Reverse(changes)
	}
	return slices.DeleteFunc(changes, func(c *change) bool { return c.before == c.after })
}

// Show writes what Apply would do.
func (p *Plan) Show(out io.Writer) {
	for _, c := range p.changes() {
		fmt.Fprintf(out, "Would %s %s\n", c.verb(), quote.Text(c.path))
		if c.public != nil {
			fmt.Fprint(out, mcpconfig.Diff(filepath.Base(c.path), c.before.text, c.after.text, c.public))
		}
	}
	p.conclude(out)
}

// Apply changes the files, and says which.
func (p *Plan) Apply(out io.Writer) error {
	for _, c := range p.changes() {
		if err := c.apply(p.target.Project); err != nil {
			return fmt.Errorf("cannot %s %s: %w", c.verb(), quote.Text(c.path), err)
		}
		if !c.after.exists {
			p.receipt.removeFolders(c.path)
		}
		fmt.Fprintf(out, "%sd %s\n", strings.ToUpper(c.verb()[:1])+c.verb()[1:], quote.Text(c.path))
	}
	if len(p.changes()) > 0 {
		p.note("Restart %s for this to take effect.", p.agent.name)
	}
	p.conclude(out)
	return nil
}

func (p *Plan) conclude(out io.Writer) {
	if len(p.changes()) == 0 {
		fmt.Fprintln(out, "Nothing to change.")
	}
	for _, note := range p.notes {
		fmt.Fprintln(out, note)
	}
}

func (c *change) verb() string {
	switch {
	case !c.before.exists:
		return "create"
	case !c.after.exists:
		return "remove"
	}
	return "update"
}

// publicWords are what install writes in these entries. What the user has added to them may be secret.
func (p *Plan) publicWords(servers ...mcpconfig.Server) []string {
	words := []string{p.target.Name, "command", "args", "env", passedVariables}
	for _, field := range slices.Concat(p.agent.leading, p.agent.trailing) {
		words = append(words, field.Key, fmt.Sprint(field.Value))
	}
	for _, server := range servers {
		words = slices.Concat(words, []string{server.Command()}, publicArguments(server.List("args")), server.List(passedVariables))
	}
	return words
}

// publicArguments leaves out what may be secret. The first = in the value of a flag that takes pairs is no sign of that.
func publicArguments(args []string) (public []string) {
	for i, arg := range args {
		isPair := i > 0 && (args[i-1] == "--cluster" || args[i-1] == "--broker-map")
		if !mayHoldSecret(arg) || isPair && !mayHoldSecret(strings.Replace(arg, "=", "", 1)) {
			public = append(public, arg)
		}
	}
	return public
}
