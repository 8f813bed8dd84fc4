package service

import (
	"regexp"
	"slices"
	"strings"

	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/lazy"
)

// dotNetKey matches, folded, the properties of .NET's ConsumerConfig.
var dotNetKey = lazy.Regexp(`^(bootstrapservers|group(id|instanceid|protocol)|client(id|rack)|autooffsetreset|enable\w+|allowautocreatetopics|securityprotocol|` +
	`(sasl|ssl|socket|fetch|queued)\w+|\w+(ms|bytes)|partitionassignmentstrategy|isolationlevel|debug|acks)$`)

// passesOn reports whether a new key would reach the client: the file has Kafka's own keys, or those of .NET's class, and no code picks them out one by one.
func (s *Service) passesOn(c *consumer) bool {
	section := c.entries()
	switch {
	case !c.layout.Unbound:
		return true
	case section.Style == configfile.Code:
		return s.handsOver(c)
	case s.picked:
		return false
	}
	verbatim, bound := false, s.Client.Signs.OwnKeys != nil && section.Style == configfile.Tree
	for _, e := range section.Entries {
		name, below := strings.CutPrefix(e.Key, c.stem)
		if !below {
			continue
		}
		if c.stem != "" && (s.isNamed(e.Key, c.source) || s.isNamed(strings.ReplaceAll(e.Key, ".", ":"), c.source)) {
			return false
		}
		verbatim = verbatim || (name == "bootstrap.servers" || name == "application.id" || s.Client.Has(name) && strings.Contains(name, ".")) && c.source.parsed.Verbatim(e, name)
		bound = bound && name != strings.ToLower(name) && dotNetKey().MatchString(configfile.Fold(name))
	}
	return verbatim && section.Style != configfile.Environment && s.Client.Snippet == "" || bound && s.mayBind(c)
}

// mayBind is false where .NET code is there, and fills no ConsumerConfig from a section.
func (s *Service) mayBind(c *consumer) bool {
	return len(s.repo.codeAndLibraries(c.source, "afka")) == 0 || slices.ContainsFunc(s.repo.codeAndLibraries(c.source, "ConsumerConfig"), func(code *Source) bool { return matches(binds, code.parsed.Code) })
}

var binds = lazy.Regexp(`<[\w.]*ConsumerConfig>|\.Bind\(|\bConsumerConfig\??\s+\w+\s*\{\s*get;`)

var textKey = lazy.Regexp(`^[a-z]+(\.[a-z]+)+$`)

// heldAs matches the variable or the field to which code gives an object.
var heldAs = lazy.Regexp(`(\w+)"?\s*(?::[\w\[\], <>.]+=|:?=|:)\s*(?:dict)?$`)

// handsOver reports whether settings in code go to the library whole. A name such as groupId may as well be the service's own.
func (s *Service) handsOver(c *consumer) bool {
	options, takesText := s.Client.Signs.Options, s.Client.Snippet == ""
	switch {
	case takesText && slices.ContainsFunc(c.entries().Entries, func(e *configfile.Entry) bool { return matches(textKey, e.Key) }):
		return true
	case options == nil:
		return !takesText
	case s.standsIn(c):
		return true
	}
	held := heldAs().FindStringSubmatch(c.entries().Head)
	if held == nil || s.repo == nil {
		return false
	}
	use := regexp.MustCompile(`(?:\w+\.)*\b` + held[1] + `\s*[,)}]`)
	return slices.ContainsFunc(s.repo.code(c.source, held[1]), func(source *Source) bool {
		return slices.ContainsFunc(use.FindAllStringIndex(source.parsed.Code, mostConsumers), func(at []int) bool { return matches(options, source.parsed.Code[:at[0]]) })
	})
}

// standsIn reports whether settings are written right where the library takes them.
func (s *Service) standsIn(c *consumer) bool {
	code := c.source.parsed.Code
	if variable := strings.TrimSuffix(c.stem, "."); variable != "" { // their statements follow the object
		declared := regexp.MustCompile(`\b` + regexp.QuoteMeta(variable) + `\s*:?=[^;{]*`).FindStringIndex(code)
		return declared != nil && matches(s.Client.Signs.Options, code[:declared[1]])
	}
	return matches(s.Client.Signs.Options, code[:c.entries().Bracket])
}

// layerCode joins a file of the service's own keys to the one consumer in its code, where new settings then go.
func (s *Service) layerCode() {
	if s.source.parsed.Language != "" && s.passesOn(s.consumer) {
		return
	}
	inCode := copies(remember(s.repo.afterEdits, "consumers in the code of "+s.module()+s.Client.ID, func() []*consumer {
		return s.consumersIn(s.repo.codeAndLibraries(s.source, "afka", "sarama", "kgo", ".consumer("))
	}))
	s.picked = slices.ContainsFunc(inCode, func(code *consumer) bool {
		return !code.entries().Open && slices.ContainsFunc(code.entries().Entries, func(e *configfile.Entry) bool {
			return (e.Unknown || strings.HasPrefix(e.Value, "${")) && configfile.Fold(e.Key) == "bootstrapservers"
		})
	})
	if s.passesOn(s.consumer) || len(inCode) != 1 || s.repo.moduleOf(inCode[0].source.File) != s.module() {
		return
	}
	code := inCode[0]
	code.settings = slices.DeleteFunc(code.settings, func(found setting) bool {
		return (found.Unknown || parseValue(found.Value).variable != "") && len(s.consumer.all(found.name.key)) > 0
	})
	code.wins, s.inCode, s.consumer.layers = true, code, append([]*consumer{code}, s.consumer.layers...)
}
