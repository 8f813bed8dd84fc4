package service

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// Name is a setting's whole name for this service, as a properties file would have it.
func (s *Service) Name(key string) string {
	if v := s.sizeOf(key); v != nil {
		return v.Key
	}
	switch c := s.consumer; {
	case c == nil && len(s.Client.Layouts) > 0 && s.Client.Layouts[0].Shared != nil && !s.isInCode():
		return s.Client.Layouts[0].AnyStem + s.shortName(key)
	case c != nil && key == clients.Threads && isStrimzi(c):
		return strimziTasks
	case c == nil || c.layout.AnyStem == "":
		return s.shortName(key)
	case c.entries().Style == configfile.Environment:
		return c.core + s.shortName(key)
	default:
		return c.stem[len(c.stem)-len(c.core):] + s.shortName(key)
	}
}

func (s *Service) isInCode() bool {
	return s.whyNone != "" || s.source != nil && s.source.parsed.Language != ""
}

// shortName follows the stem. It is the one that the service uses if a framework has several, else the one that it would get.
func (s *Service) shortName(key string) string {
	c := s.consumer
	if c == nil {
		c = &consumer{layout: clients.Bare}
		if layouts := s.Client.Layouts; len(layouts) > 0 && layouts[0].Stems().MatchString("") && !s.isInCode() {
			c.layout = layouts[0]
		}
		return s.newName(c, key)
	}
	if found := c.all(key); len(found) > 0 && found[0].in.layout != clients.Bare && s.mayEdit(c, found[0]) {
		return strings.TrimPrefix(found[0].name.text, found[0].in.layout.Unspoken)
	}
	return s.newName(s.homeFor(c, key), key)
}

// newName is that of a key that is added. One that overrides an inherited key of Spring's has its name, or it might rank below it.
func (s *Service) newName(home *consumer, key string) string {
	layout := home.layout
	if found := home.all(key); len(found) > 0 && layout != clients.Bare && layout.Binding == "" && found[0].in.layout == layout {
		return found[0].name.text
	}
	if names := layout.Extra[key]; names != nil {
		return names[0]
	}
	if own, has := layout.Own[key]; has && own.Since == "" && layout.Binding == "" {
		return own.Name
	}
	if layout.Variable != "" && home.entries().Style == configfile.Environment {
		return layout.Variable + layout.New + s.Client.Name(key)
	}
	return layout.New + s.Client.Name(key)
}

// whereTo ends the sentence that sends a setting to the snippet.
func (s *Service) whereTo(key string) string {
	if s.sizeOf(key) == nil && len(s.consumer.all(key)) == 0 && !s.passesOn(s.homeFor(s.consumer, key)) {
		return "into the code that builds the consumer"
	}
	at := s.Locate(key)
	return fmt.Sprintf("near line %d of %s, or wherever that takes its value from", max(1, at.Line), quote.Name(at.File))
}

var (
	hasUnit = lazy.Regexp(`[a-zA-Z]$`)
	// dotNetEnums are the types of the settings that .NET does not take as text.
	dotNetEnums = map[string]string{clients.OffsetReset: "AutoOffsetReset."}
)

// spell keeps a unit on a time that had one. Outside source code, only literals can be written.
func (p *Patch) spell(in *Source, key, plain, old string) (text string, expression bool, err error) {
	text, expression = p.Client.Spell(key, plain)
	language := in.parsed.Language
	switch {
	case key == clients.Strategy && p.Client.Signs.OwnKeys != nil && p.isDotNet():
		if strings.Contains(plain, ",") {
			return "", false, errors.New(".NET's property takes only one assignor")
		} else if language == "c#" {
			return "PartitionAssignmentStrategy." + dotNetName(plain), true, nil
		}
		return dotNetName(plain), false, nil
	case language == "c#" && dotNetEnums[key] != "":
		return dotNetEnums[key] + inStyleOf("Aa", plain), true, nil
	case language != "" && key == clients.InstanceID:
		return plain, !strings.Contains(plain, "${"), nil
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

// isDotNet is true where the consumer's keys are the properties of .NET's class.
func (p *Patch) isDotNet() bool {
	return slices.ContainsFunc(p.consumer.entries().Entries, func(e *configfile.Entry) bool {
		return matches(p.Client.Signs.OwnKeys, e.Key) || strings.HasSuffix(e.Key, "GroupId")
	})
}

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
	if strings.HasPrefix(name, "config.") { // Karafka's own
		return name + " = " + text
	} else if p.Client.Snippet == "" {
		return fmt.Sprintf(cmp.Or(snippetFormats[language], `"%s": "%s",`), name, text)
	}
	switch isBool := text == "true" || text == "false"; {
	case isBool && slices.Equal(p.Client.Signs.Languages, []string{"python"}):
		text = inStyleOf("Aa", text)
	case !isBool && !expression && !strings.Contains(p.Client.Snippet, `"`) && literalWord().MatchString(text):
		text = `"` + text + `"`
	}
	if inner, nested := strings.CutPrefix(name, "kafkaJS."); nested {
		return fmt.Sprintf("kafkaJS: { %s: %s },", inner, text)
	} else if strings.HasPrefix(name, "js.") {
		name = `"` + name + `"`
	}
	return fmt.Sprintf(p.Client.Snippet, name, text)
}
