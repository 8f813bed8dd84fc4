package service

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/quote"
)

// A Patch gathers changes to the service's files.
type Patch struct {
	*Service
	// edited and their originals are by absolute path, and values is what the service has with those edits.
	edited, originals map[string]*Source
	values            map[string]string
	// snippet holds the settings that are not in the diff.
	snippet []string
	// lacksBound is true once one of an autoscaler's bounds could not be set.
	lacksBound bool
	// added is the latest new key, after which the next one goes.
	added configfile.Change
}

// NewPatch also works without a file: every setting then goes into the snippet.
func (s *Service) NewPatch() *Patch {
	return &Patch{Service: s, edited: map[string]*Source{}, originals: map[string]*Source{}, values: s.Values}
}

// Set gives a key a plain value. It is false if that is left to a person; a warning then says why.
func (p *Patch) Set(key, plain string) bool {
	if p.consumer != nil {
		err := cmp.Or(p.checkVersion(key, plain), p.checkOverrides(key), p.checkDeployment(key))
		if p.lacksBound && (key == clients.MinReplicas || key == clients.MaxReplicas) {
			err = errors.New("the autoscaler's minimum would be above its maximum")
		}
		if err == nil {
			err = p.attempt(key, plain, func(c *consumer) error { return p.set(c, key, plain) })
		}
		if err == nil {
			return true
		}
		p.lacksBound = p.lacksBound || key == clients.MinReplicas || key == clients.MaxReplicas
		p.warn("There is no diff for %s: %s. The snippet has the setting, which goes %s.", p.Name(key), err, p.whereTo(key))
	}
	p.snippet = append(p.snippet, p.snippetLine(key, plain))
	return false
}

// checkVersion fails for what the client may be too old for.
func (p *Patch) checkVersion(key, plain string) error {
	if clients.Before(p.Version, p.Client.Oldest) && p.Client.Has(key) {
		return errors.New("it needs version " + p.Client.Oldest + " or later, and the service has " + p.Version)
	}
	needs := p.Client.Settings[key].Since
	if key == clients.Strategy && strings.Contains(plain, clients.Cooperative) && !strings.Contains(p.Values[key], clients.Cooperative) && !p.hints.LiveIsRecent {
		needs = p.Client.Assignors.Needs
	} else if needs != "" {
		if needs = "version " + needs; p.Version == "" && !p.unversioned {
			p.warn("%s needs %s or later, and no build file shows the version. Earlier ones refuse to start with it.", p.Name(key), needs)
		}
	}
	if needs != "" && p.unversioned {
		return errors.New("it needs " + needs + " or later, and the build file does not show which version it brings in")
	}
	return nil
}

// checkOverrides fails for a key that code may set after the config file is read.
func (p *Patch) checkOverrides(key string) error {
	if method := p.Client.Signs.Override; method != "" && p.source.parsed.Language == "" {
		for _, code := range p.repo.code(p.source, method) {
			if holding(`"`+key+`"`, inStyleOf("A_B", key)+"_CONFIG")(code.File) {
				return errors.New("the code in " + quote.Name(code.Path) + " overrides it")
			}
		}
	}
	return nil
}

// attempt keeps a change only if the service, read again with it, has the new value and all the others as they were. A blank value is a removal.
func (p *Patch) attempt(key, plain string, change func(*consumer) error) (err error) {
	before, warnings, added := maps.Clone(p.edited), len(p.Warnings), p.added
	for _, c := range p.chosen() {
		err = cmp.Or(err, change(c))
	}
	var got map[string]string
	if hints := p.hints; err == nil {
		// The workload is then the only one, so a name is needed only for a profile.
		if hints.Environment = ""; len(p.profiles) > 0 {
			hints.Environment = p.profiles[0]
		}
		got = p.repo.withEdits(p.edited, p.workload).load(cmp.Or(p.edited[p.given.Abs()], p.given), hints).Values
	}
	want := maps.Clone(p.values)
	switch want[key] = plain; {
	case plain == "":
		delete(want, key)
	case key == clients.InstanceID:
		want[key] = clients.Unknown // it differs from pod to pod
	}
	delete(want, clients.HostName)
	delete(got, clients.HostName)
	if err == nil && !maps.Equal(got, want) {
		err = errors.New("with that edit the service would not get this value, or another value would change")
	}
	if err != nil {
		p.edited, p.Warnings, p.added = before, p.Warnings[:warnings], added
		return err
	}
	p.values = want
	return nil
}

func (p *Patch) set(c *consumer, key, plain string) error {
	if v := p.sizeOf(key); v != nil {
		return p.redeploy(v, configfile.Change{Value: plain})
	}
	found := c.all(key)
	if len(found) == 0 || !p.mayEdit(c, found[0]) {
		return p.add(c, key, plain)
	}
	winner := found[0]
	if key != clients.InstanceID {
		winner = p.follow(winner)
	}
	old := parseValue(winner.Value)
	if !old.known && !winner.Unknown {
		return errors.New(takenFrom(old.variable))
	}
	if key == clients.InstanceID {
		old = value{}
	}
	text, expression, err := p.spell(winner.in.source, key, plain, old.text)
	if err != nil {
		return err
	}
	if old.variable != "" && (p.workload == nil || p.workload.Compose) { // a workload shows that it is not set
		p.warn("The diff changes the default of the variable %s. Where that variable is set, it overrides the file: set it to %s there.", quote.Text(old.variable), text)
	}
	if winner.Entry != found[0].Entry && winner.in.source.rendered == nil {
		p.warn("%s takes its value from %s, which the diff changes. Check what else reads that.", p.Name(key), quote.Name(winner.Key))
	}
	p.noteCaveat(c, key)
	return p.apply(winner.in.source, configfile.Change{Section: winner.in.section, Key: winner.Key, Value: old.head + text + old.tail, Expression: expression})
}

func (p *Patch) noteCaveat(c *consumer, key string) {
	if c.layout.Caveat != "" && p.Client.Has(key) {
		p.warn("%s", c.layout.Caveat)
	}
}

func takenFrom(variable string) string {
	if variable == "" {
		return "a template fills in its value"
	}
	return "the file takes its value from the variable " + quote.Text(variable)
}

// mayEdit is false for inherited settings that another consumer also runs on. Those are overridden instead.
func (s *Service) mayEdit(c *consumer, found setting) bool {
	switch binding := c.layout.Binding; {
	case binding != "" && len(s.bindings) > 1 && !strings.Contains(configfile.Fold(found.Key), configfile.Fold(binding)):
		return false
	case found.name.key == clients.Threads && len(s.listeners) > 1 && binding == "":
		return found.in.entries().Listener
	}
	return s.owns(c, found.in)
}

func (s *Service) owns(c, layer *consumer) bool {
	same := func(a, b *consumer) bool { return a.place == b.place && a.stem == b.stem && a.layout == b.layout }
	return same(layer, c) || layer.wins || layer.source == s.source && !slices.ContainsFunc(s.consumers, func(other *consumer) bool {
		return slices.Contains(other.layers, layer) && !slices.ContainsFunc(s.chosen(), func(c *consumer) bool { return same(c, other) }) &&
			(other.core != c.core || other.profile == c.profile && s.groupOf(other) != s.groupOf(c))
	})
}

func (p *Patch) apply(source *Source, change configfile.Change) error {
	if source.rendered != nil {
		v := source.rendered.Values[source.parsed.Sections[change.Section].Last(change.Key)]
		if v == nil {
			return errors.New("it must be added to the deployment, in " + quote.Name(source.Path))
		}
		return p.redeploy(v, change)
	}
	before := editsOf(p.edited)
	if err := p.edit(source, func(f *configfile.File) (*configfile.File, error) { return f.With(change) }); err != nil {
		return err
	}
	if w := p.workload; w != nil && w.Unread == "" && slices.Contains(p.repo.readersOf(source.File), w) &&
		!w.Feels(before, editsOf(p.edited)) {
		return errors.New("what " + quote.Name(w.File.Path) + " deploys would not change with " + quote.Name(source.Path))
	}
	if module := p.repo.moduleOf(source.File); module != p.module() && source.parsed.Language != "" {
		p.warn("%s is in a library, so the change reaches every service that uses it.", quote.Name(source.Path))
	}
	return nil
}

func (p *Patch) edit(source *Source, change func(*configfile.File) (*configfile.File, error)) error {
	if source.Root != p.source.Root {
		return errors.New("it is set under another root of the workspace, in " + quote.Name(source.Path))
	}
	abs := source.Abs()
	p.originals[abs] = cmp.Or(p.originals[abs], source)
	edited, err := change(cmp.Or(p.edited[abs], p.originals[abs]).parsed)
	if err == nil {
		p.edited[abs] = &Source{File: source.File, parsed: edited}
	}
	return err
}

// Remove deletes every entry for a key. It is false if that is left to a person.
func (p *Patch) Remove(key string) bool {
	at := p.Locate(key)
	err := p.attempt(key, "", func(c *consumer) (err error) {
		for _, found := range c.all(key) {
			if !p.mayEdit(c, found) {
				return errors.New("it is inherited, and other consumers may need it")
			}
			err = cmp.Or(err, p.apply(found.in.source, configfile.Change{Section: found.in.section, Key: found.Key, Remove: true}))
		}
		return err
	})
	if err != nil {
		p.warn("There is no diff for %s: %s. Remove it from line %d of %s by hand.", p.Name(key), err, at.Line, quote.Name(at.File))
	}
	return err == nil
}

// Changes are a patch as an answer gives it: as a diff, or else as edits.
type Changes struct {
	Diff string `json:"diff,omitempty"`
	// Edits take the diff's place where a line that changes holds text that is not known to be harmless.
	Edits []configfile.Edit `json:"edits,omitempty"`
	// Snippet holds the settings that are in neither.
	Snippet string `json:"snippet,omitempty"`
	// Patch is the diff with whatever its changed lines hold. It is only ever written to a file.
	Patch string `json:"-"`
}

// Changes may span files. One private line withholds the whole diff, since half of a change can be worse than none.
func (p *Patch) Changes() Changes {
	changes, withheld := Changes{Snippet: strings.Join(p.snippet, "\n")}, false
	for _, path := range slices.Sorted(maps.Keys(p.edited)) {
		before, after := p.originals[path].parsed, p.edited[path].parsed
		diff, private := before.Diff(after)
		changes.Patch, changes.Edits, withheld = changes.Patch+diff, append(changes.Edits, before.Edits(after)...), withheld || private
	}
	if !withheld {
		changes.Diff, changes.Edits = changes.Patch, nil
	}
	return changes
}
