// Package install registers the server and its skill with coding agents, and takes them out again.
package install

import (
	"slices"
	"strings"

	"kafkalag"
	"kafkalag/internal/install/mcpconfig"
	"kafkalag/internal/text/quote"
)

const (
	// DefaultName is the entry's name, and the binary's.
	DefaultName = "kafka-lag"

	// passedVariables is Codex's key for the variables that it hands on to a server.
	passedVariables = "env_vars"
)

// Install plans an entry that serves with these settings, and the skill.
func Install(target Target, settings []Setting) (*Plan, error) {
	p, err := newPlan(target)
	if err != nil {
		return nil, err
	}
	args, variables, err := p.arguments(settings)
	if err != nil {
		return nil, err
	}
	for _, c := range p.configs {
		if err := p.register(c, args, variables); err != nil {
			return nil, refusal(c.path, err)
		}
	}
	p.addSkill()
	for _, c := range p.changes() {
		p.receipt.noteFolders(c.path)
	}
	p.receiptFile.after = p.receipt.content()
	if strings.Contains(target.Program, "go-build") {
		p.note("This binary is a temporary one from go run. Run go install ./cmd/kafka-lag, then install again with that binary.")
	}
	if target.Project && p.agent.inProject != "" {
		p.note("%s", p.agent.inProject)
	}
	return p, nil
}

// register leaves an existing entry whatever the user has set beside its command and arguments.
func (p *Plan) register(c config, args, variables []string) error {
	name := p.target.Name
	old, exists := c.parsed.Servers[name]
	fields := []mcpconfig.Field{{Key: "command", Value: p.target.Program}, {Key: "args", Value: args}}
	if p.agent.filtersEnvironment {
		listed := old.List(passedVariables)
		missing := slices.DeleteFunc(slices.Clone(variables), func(variable string) bool { return slices.Contains(listed, variable) })
		if len(missing) > 0 {
			fields = append(fields, mcpconfig.Field{Key: passedVariables, Value: append(listed, missing...)})
		}
	}
	if !exists {
		fields = slices.Concat(p.agent.leading, fields, p.agent.trailing)
	}
	with, err := c.parsed.With(name, fields)
	if err != nil {
		return err
	}
	c.after, c.public = content{with.String(), true}, p.publicWords(old, with.Servers[name])
	if exists {
		if !slices.Equal(old.List("args"), args) {
			p.note("This replaces the settings of %s. To keep both, use --name, or give each cluster as --cluster NAME=FILE.", name)
		}
		return nil
	}
	without, err := with.Without(name)
	if err == nil {
		p.receipt.noteResidue(c.change, without.String())
	}
	return err
}

func (p *Plan) addSkill() {
	switch old := p.skill.before; {
	case strings.ReplaceAll(old.text, "\r\n", "\n") == kafkalag.Skill:
	case old.exists && !p.receipt.wrote(old.text):
		p.note("%s was edited, so it stays. To get this version's skill, delete it and install again.", quote.Text(p.skill.path))
	default:
		p.skill.after, p.receipt.Skill = content{kafkalag.Skill, true}, checksum(kafkalag.Skill)
	}
}
