package install

import (
	"maps"
	"path/filepath"
	"slices"

	"kafkalag/internal/text/quote"
)

// Uninstall plans to remove an entry, and the skill if no other entry uses it.
func Uninstall(target Target) (*Plan, error) {
	p, err := newPlan(target)
	if err != nil {
		return nil, err
	}
	for _, c := range p.configs {
		old, exists := c.parsed.Servers[target.Name]
		if !exists {
			p.note("%s has no server %s.", quote.Text(c.path), target.Name)
			continue
		}
		without, err := c.parsed.Without(target.Name)
		if err != nil {
			return nil, refusal(c.path, err)
		}
		c.after, c.public = p.receipt.restore(c.path, without.String()), p.publicWords(old)
	}
	if reason := p.needOfSkill(); reason != "" {
		p.note("The skill stays, since %s.", reason)
		if p.receiptFile.before.exists {
			p.receiptFile.after = p.receipt.content()
		}
		return p, nil
	}
	p.receiptFile.after = content{}
	if p.receipt.wrote(p.skill.before.text) {
		p.skill.after = content{}
	} else if p.skill.before.exists {
		p.note("%s was edited, so it stays.", quote.Text(p.skill.path))
	}
	return p, nil
}

// needOfSkill names another entry that uses the skill, or is blank. Links can make any two agents share
// a folder, and so can a project that is the home folder, so it asks every agent in both scopes.
func (p *Plan) needOfSkill() string {
	if !p.skill.before.exists {
		return ""
	}
	for _, isProject := range []bool{false, true} {
		base, _ := baseFolder(isProject) // without one, no path will match
		for _, a := range agents() {
			place := a.place(base, isProject)
			if skill, _ := resolve(filepath.Join(place.skill, "SKILL.md")); skill != p.skill.path {
				continue
			}
			for _, path := range place.configs {
				if reason := p.otherEntryIn(path); reason != "" {
					return reason
				}
			}
		}
	}
	return ""
}

func (p *Plan) otherEntryIn(path string) string {
	c, err := openConfig(path)
	if err != nil {
		return quote.Text(path) + " cannot be read, and may use it"
	}
	if slices.ContainsFunc(p.configs, func(own config) bool { return own.path == c.path }) {
		delete(c.parsed.Servers, p.target.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.parsed.Servers)) {
		if p.isOurs(c.parsed.Servers[name]) {
			return quote.Name(name) + " in " + quote.Text(path) + " uses it"
		}
	}
	return ""
}
