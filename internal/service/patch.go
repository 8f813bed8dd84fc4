package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// A Patch gathers changes to the service's file.
type Patch struct {
	*Service
	edited *configfile.File
	// snippet holds the settings that are not in the diff.
	snippet []string
	// added is the latest new key, after which the next one goes.
	added configfile.Change
}

// NewPatch also works without a file: every setting then goes into the snippet.
func (s *Service) NewPatch() *Patch {
	p := &Patch{Service: s}
	if s.consumer != nil {
		p.edited = s.source.parsed
	}
	return p
}

// Name is a setting's whole name for this service, as a properties file would have it.
func (s *Service) Name(key string) string {
	switch c := s.consumer; {
	case c == nil && len(s.Client.Layouts) > 0 && s.Client.Layouts[0].Shared != nil:
		return s.Client.Layouts[0].AnyStem + s.shortName(key)
	case c == nil || c.layout.AnyStem == "":
		return s.shortName(key)
	case c.entries().Style == configfile.Environment:
		return c.core + s.shortName(key)
	default:
		return c.stem[len(c.stem)-len(c.core):] + s.shortName(key)
	}
}

// shortName follows the stem. It is the one that the file uses if a framework has several, else the one that it would get.
func (s *Service) shortName(key string) string {
	layout := clients.Bare
	if s.consumer != nil {
		layout = s.consumer.layout
		if found := s.consumer.all(key); len(found) > 0 && layout != clients.Bare {
			return found[0].name.text
		}
	} else if len(s.Client.Layouts) > 0 && s.Client.Layouts[0].Stems().MatchString("") && (s.source == nil || s.source.parsed.Language == "") {
		layout = s.Client.Layouts[0]
	}
	if own, has := layout.Own[key]; has && own.Since == "" {
		return own.Name
	}
	return layout.New + s.Client.Name(key)
}

// Set gives a key a plain value. It is false if that is left to a person; a warning then says why.
func (p *Patch) Set(key, plain string) bool {
	if p.consumer != nil {
		var err error
		for _, c := range p.chosen() {
			err = cmp.Or(err, p.set(c, key, plain))
		}
		if err == nil {
			return true
		}
		p.warn("There is no diff for %s: %s. The snippet has the setting.", p.Name(key), err)
	}
	p.snippet = append(p.snippet, p.snippetLine(key, plain))
	return false
}

func (p *Patch) chosen() []*consumer { return append([]*consumer{p.consumer}, p.alike...) }

func (p *Patch) set(c *consumer, key, plain string) error {
	change, found := configfile.Change{}, c.all(key)
	var old value
	if len(found) > 0 && p.mayEdit(c, found[0].in) {
		change.Section, change.Key = found[0].in.section, found[0].Key
		if old = parseValue(found[0].Value); !old.known && !found[0].Unknown {
			return errors.New(takenFrom(old.variable))
		}
	} else {
		change = p.addition(c, key)
	}
	var err error
	if change.Value, change.Expression, err = p.spell(key, plain, old.text); err != nil {
		return err
	}
	change.Value = old.head + change.Value + old.tail
	if err := p.apply(change); err != nil {
		return err
	}
	if change.Leaf != "" {
		p.added = change
	}
	if old.variable != "" {
		p.warn("The diff changes the default of the variable %s. Where that variable is set, it overrides the file: set it to %s there.",
			quote.Text(old.variable), strings.TrimSuffix(change.Value[len(old.head):], old.tail))
	}
	if section := c.entries(); len(found) == 0 && section.Style != configfile.Code && p.spellsFreely(c.layout, section.Style, c.stem) {
		p.warn("%s is a new key. Check that the service passes it on to its Kafka client.", quote.Name(change.Key))
	}
	if caveat := c.layout.Caveat; caveat != "" {
		p.warn("%s", caveat)
	}
	return nil
}

func takenFrom(variable string) string {
	if variable == "" {
		return "a template fills in its value"
	}
	return "the file takes its value from the variable " + quote.Text(variable)
}

// mayEdit is false for inherited settings that another consumer also runs on. Those are overridden instead.
func (p *Patch) mayEdit(c, layer *consumer) bool {
	return layer == c || layer.source == p.source && !slices.ContainsFunc(p.consumers, func(other *consumer) bool {
		return slices.Contains(other.layers, layer) && !slices.Contains(p.chosen(), other) && (other.core != c.core || p.groupOf(other) != p.groupOf(c))
	})
}

// addition names a key that the consumer does not set itself, in the style of those that it does.
func (p *Patch) addition(c *consumer, key string) configfile.Change {
	home := c
	if i := slices.IndexFunc(home.layers, (*consumer).hasSettings); home.layout == clients.Bare && i > 0 && p.mayEdit(c, home.layers[i]) {
		home = home.layers[i]
	}
	change, text, style := configfile.Change{Section: home.section}, p.shortName(key), home.entries().Style
	sample := ""
	if home.near != nil {
		change.Near, sample = home.near.Key, home.near.Key[len(home.stem):]
	}
	if strings.HasPrefix(p.added.Key, home.stem) && p.added.Key != "" && p.added.Section == home.section && style != configfile.Code {
		change.Near = p.added.Key
	}
	usesJavaKeys := slices.ContainsFunc(home.settings, func(s setting) bool { return s.name.text != p.Client.Name(s.name.key) && s.name.key != clients.GroupID })
	if home.layout == clients.Bare && style != configfile.Code && (usesJavaKeys || p.Client.GoDurations) {
		text = key
	}
	switch {
	case style == configfile.Environment:
		text = inStyleOf("A_B", text)
	case p.spellsFreely(home.layout, style, home.stem) && sample != "":
		text = inStyleOf(sample, text)
	}
	switch change.Key = home.stem + text; {
	case home.layout.Flat:
		change.Leaf = text
	case strings.HasSuffix(text, key):
		change.Leaf = key
	default:
		change.Leaf = text[strings.LastIndex(text, ".")+1:]
	}
	return change
}

var (
	importsTime = lazy.Regexp(`"time"`)
	hasUnit     = lazy.Regexp(`[a-zA-Z]$`)
	// dotNetEnums are the types of the settings that .NET does not take as text.
	dotNetEnums = map[string]string{clients.OffsetReset: "AutoOffsetReset."}
)

// spell keeps a unit on a time that had one. Outside source code, only literals can be written.
func (p *Patch) spell(key, plain, old string) (text string, expression bool, err error) {
	text, expression = p.Client.Spell(key, plain)
	language := p.source.parsed.Language
	switch {
	case language == "c#" && dotNetEnums[key] != "":
		return dotNetEnums[key] + inStyleOf("Aa", plain), true, nil
	case language != "" && strings.Contains(text, "time.") && !importsTime().MatchString(p.source.parsed.Text):
		return "", false, errors.New("the file would also have to import the time package")
	case language != "":
		return text, expression, nil
	case clients.IsTime(key) && hasUnit().MatchString(old):
		if seconds, whole := strings.CutSuffix(plain, "000"); whole {
			return seconds + "s", false, nil
		}
		return plain + "ms", false, nil
	case clients.IsTime(key):
		return plain, false, nil
	case expression:
		return "", false, errors.New("this client accepts it only in code")
	}
	return text, false, nil
}

func (p *Patch) apply(change configfile.Change) error {
	edited, err := p.edited.With(change)
	if err == nil {
		p.edited = edited
	}
	return err
}

// Remove deletes every entry for a key. It is false if that is left to a person.
func (p *Patch) Remove(key string) bool {
	for _, c := range p.chosen() {
		for _, found := range c.all(key) {
			err := errors.New("it is inherited, and other consumers may need it")
			if p.mayEdit(c, found.in) {
				err = p.apply(configfile.Change{Section: found.in.section, Key: found.Key, Remove: true})
			}
			if err != nil {
				p.warn("There is no diff for %s: %s. Remove it from line %d of %s by hand.", p.Name(key), err, found.Line, quote.Name(found.in.source.Path))
				return false
			}
		}
	}
	return true
}

// Diff is empty if nothing was changed.
func (p *Patch) Diff() (string, error) {
	if p.edited == nil {
		return "", nil
	}
	return p.source.parsed.Diff(p.edited)
}

// Snippet gives the settings that are not in the diff, as the client spells them.
func (p *Patch) Snippet() string { return strings.Join(p.snippet, "\n") }

// snippetFormats are for the clients that take text keys, in each language.
var snippetFormats = map[string]string{
	"": "%s=%s", "java": `props.put("%s", "%s");`, "kotlin": `props.put("%s", "%s")`, "scala": `props.put("%s", "%s")`,
	"c#": `config.Set("%s", "%s");`, "rust": `.set("%s", "%s")`,
}

var literalWord = lazy.Regexp(`^[a-z]+$`)

func (p *Patch) snippetLine(key, plain string) string {
	name, language := p.Name(key), ""
	text, expression := p.Client.Spell(key, plain)
	if p.source != nil {
		language = p.source.parsed.Language
	}
	if p.Client.Snippet == "" {
		return fmt.Sprintf(cmp.Or(snippetFormats[language], `"%s": "%s",`), name, text)
	}
	switch isBool := text == "true" || text == "false"; {
	case isBool && slices.Equal(p.Client.Signs.Languages, []string{"python"}):
		text = inStyleOf("Aa", text)
	case !isBool && !expression && literalWord().MatchString(text):
		text = `"` + text + `"`
	}
	if inner, nested := strings.CutPrefix(name, "kafkaJS."); nested {
		return fmt.Sprintf("kafkaJS: { %s: %s },", inner, text)
	} else if strings.HasPrefix(name, "js.") {
		name = `"` + name + `"`
	}
	return fmt.Sprintf(p.Client.Snippet, name, text)
}
