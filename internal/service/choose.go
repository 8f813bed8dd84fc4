package service

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// groupOf is blank where the file does not say.
func (s *Service) groupOf(c *consumer) string {
	if found := c.all(clients.GroupID); len(found) > 0 {
		if v := parseValue(found[0].Value); !found[0].Unknown && v.known {
			return v.text
		}
		return ""
	}
	if name := valueIn(c.entries(), c.layout.GroupFrom); name != "" {
		return c.layout.GroupPrefix + name
	}
	return ""
}

// choose settles on one consumer only where the group or the profiles single it out.
func (s *Service) choose(group string) {
	left := s.consumers
	narrow := func(keep func(*consumer) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(left), func(c *consumer) bool { return !keep(c) })
		if len(kept) > 0 {
			left = kept
		}
		return len(kept) > 0
	}
	if group != "" && !narrow(func(c *consumer) bool { return s.groupOf(c) == group }) {
		narrow(func(c *consumer) bool { return s.groupOf(c) == "" })
	}
	rivals := left
	for _, profile := range s.likelyProfiles() {
		sameConsumer := !slices.ContainsFunc(left, func(c *consumer) bool { return c.core != left[0].core })
		if sameConsumer && narrow(func(c *consumer) bool { return c.profile == profile }) {
			break
		}
	}
	switch {
	case len(left) == 0:
		s.warn("There is no diff: %s has no consumer settings for the %s client. They are in another file, or the service uses another client.", quote.Name(s.source.Path), s.Client.ID)
	case !slices.ContainsFunc(left[1:], func(c *consumer) bool { return !s.areAlike(left[0], c) }):
		if s.consumer, s.alike = left[0], left[1:]; len(s.alike) > 0 {
			s.warn("The file has %s with this group and the same settings. The diff changes all of them.", words.Count(len(left), "consumer"))
		}
		s.noteProfiles(rivals)
	default:
		for _, c := range left {
			s.Candidates = append(s.Candidates, s.describe(c))
		}
		s.warn("There is no diff: the file configures several consumers, listed as candidates. Pass the group of the one to tune. If they share a group, add the snippet to the slow one.")
	}
}

// areAlike reports whether one plan fits two consumers.
func (s *Service) areAlike(a, b *consumer) bool {
	inForce := func(c *consumer) map[string]string {
		values := map[string]string{clients.GroupID: s.groupOf(c)}
		for key := range s.Client.Settings {
			if found := c.all(key); len(found) > 0 && key != clients.GroupID {
				values[key] = found[0].Value
			}
		}
		return values
	}
	return s.groupOf(a) != "" && a.layout == b.layout && a.profile == b.profile && maps.Equal(inForce(a), inForce(b))
}

// likelyProfiles are those that the file turns on, the last of which wins, then the usual names for production, then none.
func (s *Service) likelyProfiles() []string {
	var profiles []string
	for _, section := range s.source.parsed.Sections {
		profiles = append(profiles, strings.FieldsFunc(valueIn(section, activeProfile), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	slices.Reverse(profiles)
	return append(profiles, "prod", "production", "")
}

func (s *Service) noteProfiles(rivals []*consumer) {
	var others []string
	for _, c := range rivals {
		if c != s.consumer && c.profile != "" && c.hasSettings() {
			others = append(others, quote.Name(c.profile))
		}
	}
	if profile := s.consumer.profile; profile != "" {
		s.warn("The profile %s is assumed to be the one deployed, so its settings are used.", quote.Name(profile))
	}
	if len(others) > 0 {
		const few = 3
		s.warn("Overrides for %s are not changed. If you deploy such a profile, make the same change there.", words.Series(others, few))
	}
}

func (s *Service) describe(c *consumer) string {
	parts := []string{fmt.Sprintf("%s:%d", quote.Text(s.source.Path), c.near.Line)}
	for _, detail := range [][2]string{{"in", c.entries().Name}, {"profile", c.profile}, {"group", s.groupOf(c)}} {
		if detail[1] != "" {
			parts = append(parts, detail[0]+" "+quote.Name(detail[1]))
		}
	}
	return strings.Join(parts, ", ")
}
