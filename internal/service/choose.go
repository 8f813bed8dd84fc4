package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// groupOf is blank where the files do not say.
func (s *Service) groupOf(c *consumer) string {
	if found := c.all(clients.GroupID); len(found) > 0 {
		return s.textOf(found[0])
	}
	if name := valueIn(c.entries(), c.layout.GroupFrom); name != "" {
		return c.layout.GroupPrefix + name
	}
	return cmp.Or(c.stemGroup(), c.layout.DefaultGroup)
}

// narrowed keeps the items that pass, unless none does.
func narrowed[T any](items []T, keep func(T) bool) (left []T, found bool) {
	if kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) }); len(kept) > 0 {
		return kept, true
	}
	return items, false
}

// choose settles on one consumer only where its line, the group or the profiles single it out.
func (s *Service) choose(group string, only *choice) {
	left := s.consumers
	if only != nil {
		left = left[min(only.consumer, len(left)):min(only.consumer+1, len(left))]
	}
	if picked := s.consumerAtLine(); picked != nil && len(left) > 1 {
		if stray := s.strayBeside(picked); stray != nil {
			s.giveUp("line %d of %s has further settings, and it is not sure which of the file's consumers gets them. Add the snippet by hand",
				stray.near.Line, quote.Name(stray.source.Path))
			return
		}
		left = []*consumer{picked}
	}
	narrow := func(keep func(*consumer) bool) (found bool) {
		left, found = narrowed(left, keep)
		return found
	}
	if group != "" && !narrow(func(c *consumer) bool { return s.groupOf(c) == group }) && !narrow(func(c *consumer) bool { return s.inGroup(c, group) }) {
		narrow(func(c *consumer) bool { return s.groupOf(c) == "" })
	}
	rivals := left
	narrow(func(c *consumer) bool { return s.isDeployed(c, rivals) })
	switch {
	case len(left) == 0:
	case !slices.ContainsFunc(left[1:], func(c *consumer) bool { return !s.areAlike(left[0], c) }):
		if s.consumer, s.alike = left[0], left[1:]; len(s.alike) > 0 {
			s.warn("The file has %s with this group and the same settings. The diff changes all of them.", words.Count(len(left), "consumer"))
		}
		s.noteProfiles(rivals)
	default:
		for _, c := range left {
			s.Candidates = append(s.Candidates, s.describe(c))
		}
	}
}

// consumerAtLine is nil unless the caller gave the line of one.
func (s *Service) consumerAtLine() *consumer {
	if s.hints.atLine == nil {
		s.hints.atLine = new(slices.IndexFunc(s.consumers, func(c *consumer) bool {
			return s.named == nil && c.near != nil && c.near.Line == s.hints.Line
		}))
	}
	if i := *s.hints.atLine; i >= 0 && i < len(s.consumers) {
		return s.consumers[i]
	}
	return nil
}

// strayBeside finds settings in code that name no group. They may override a consumer's own, as after branches that each build one.
func (s *Service) strayBeside(c *consumer) *consumer {
	for _, other := range s.scan(c.source, c.layout) {
		namesGroup := slices.ContainsFunc(other.settings, func(found setting) bool { return found.name.key == clients.GroupID })
		if other.entries().Style == configfile.Code && other.section != c.section && other.hasSettings() && !namesGroup {
			return other
		}
	}
	return nil
}

// giveUp drops the consumer, since nothing would read a change to it.
func (s *Service) giveUp(format string, args ...any) {
	s.consumer, s.Candidates, s.whyNone = nil, nil, s.hints.Audience.Sprintf(format, args...)
}

func (s *Service) noteNoConsumer() {
	switch {
	case s.refusal != nil, len(s.Environments) > 0:
	case s.whyNone != "":
		s.warn("There is no diff: %s.", s.whyNone)
	case len(s.Candidates) > 0:
		s.warn("There is no diff: the file configures several consumers, listed as candidates. "+
			"Pass the group of the one to tune, or its candidate as %s.", ref.ConfigPath)
	default:
		s.warn("There is no diff: %s has no consumer settings for the %s client. They are in another file, or the service uses another client.", quote.Name(s.source.Path), s.Client.ID)
	}
}

// isVariantOf is true for one consumer in two profiles.
func (c *consumer) isVariantOf(other *consumer) bool {
	return c.core == other.core && c.layout == other.layout
}

// isDeployed is false for a consumer in a profile that is not the likeliest of those that it is in.
func (s *Service) isDeployed(c *consumer, among []*consumer) bool {
	if !slices.ContainsFunc(among, func(other *consumer) bool { return other.profile != "" }) {
		return true
	}
	for _, profile := range s.likelyProfiles() {
		if slices.ContainsFunc(among, func(other *consumer) bool { return other.isVariantOf(c) && other.profile == profile }) {
			return c.profile == profile
		}
	}
	return false
}

// areAlike reports whether one plan fits two consumers.
func (s *Service) areAlike(a, b *consumer) bool {
	return s.groupOf(a) != "" && a.layout == b.layout && a.profile == b.profile && maps.Equal(s.inForce(a), s.inForce(b))
}

func (s *Service) inForce(c *consumer) map[string]string {
	values := map[string]string{clients.GroupID: s.groupOf(c)}
	for key := range s.Client.Settings {
		if found := c.all(key); len(found) > 0 && key != clients.GroupID {
			values[key] = found[0].Value
		}
	}
	return values
}

// production holds the usual names for that profile.
var production = []string{"prod", "production"}

// likelyProfiles are those that are deployed, the one that wins first, then none.
func (s *Service) likelyProfiles() []string { return append(slices.Clone(s.deployedProfiles()), "") }

func (s *Service) noteProfiles(rivals []*consumer) {
	var others []string
	for _, c := range rivals {
		if c != s.consumer && c.profile != "" && c.hasSettings() {
			others = append(others, quote.Name(c.profile))
		}
	}
	if profile := s.consumer.profile; profile != "" && s.activeProfiles() == nil {
		s.warn("The profile %s is assumed to be the one deployed, so its settings are used.", quote.Name(profile))
	}
	if len(others) > 0 {
		const few = 3
		s.warn("Overrides for %s are not changed. If you deploy such a profile, make the same change there.", words.Series(others, few))
	}
}

func (s *Service) describe(c *consumer) string {
	parts := []string{fmt.Sprintf("%s:%d", quote.Text(c.source.Path), c.near.Line)}
	for _, detail := range [][2]string{{"in", cmp.Or(c.layout.Binding, c.entries().Name)}, {"profile", c.profile}, {"group", Quotable(clients.GroupID, s.groupOf(c))}} {
		if detail[1] != "" {
			parts = append(parts, detail[0]+" "+quote.Name(detail[1]))
		}
	}
	return strings.Join(parts, ", ")
}
