package configfile

import (
	"kafkalag/internal/text/lazy"
)

// nestedBlock is the one options object whose keys count as its parent's: that of Confluent's JavaScript client.
const nestedBlock = "kafkaJS"

var (
	nestedHead = lazy.Regexp(nestedBlock + `\s*:\s*$`)
	// karafkaHead opens the hash of librdkafka's keys, which belong with the statements around it.
	karafkaHead = lazy.Regexp(`\bconfig\.kafka\s*=\s*$`)
)

// file puts an entry into the section of its bracket, or into that of the variable that it is set on.
func (s *source) file(e *Entry, home owner) {
	if home.variable == "" && home.bracket >= 0 && nestedHead().MatchString(s.ahead(home.bracket)) {
		e.Key, home.bracket = nestedBlock+"."+e.Key, s.around(home.bracket)
	}
	if s.Language == "ruby" && home.bracket >= 0 && karafkaHead().MatchString(s.ahead(home.bracket)) {
		home.bracket = s.around(home.bracket)
	}
	section := s.sectionOf(home)
	if section == nil {
		section = s.newSection(home)
		if e.inList && home.bracket >= 0 {
			section.Head, section.Bracket = s.ahead(home.bracket), home.bracket
			if held := holder().FindStringSubmatch(s.ahead(home.bracket)); held != nil {
				s.sections[owner{s.around(home.bracket), held[1]}] = section
			}
		}
	}
	if section.Entries = append(section.Entries, e); s.isVariable(e) {
		held := s.newSection(owner{home.bracket, e.Key}) // what is set on it in inner blocks belongs together
		held.declaration, held.Head = e, s.code[e.whole.start:e.whole.end]
	}
}

func (s *source) newSection(home owner) *Section {
	section := &Section{Style: Code}
	section.add = func(c Change) (edit, error) { return s.add(section, c) }
	s.sections[home], s.Sections = section, append(s.Sections, section)
	return section
}

// sectionOf looks for a variable in the blocks around its use too. It is nil where there is none yet.
func (s *source) sectionOf(home owner) *Section {
	for s.sections[home] == nil && home.variable != "" && home.bracket >= 0 {
		home.bracket = s.around(home.bracket)
	}
	return s.sections[home]
}

// bulk matches **settings, ...settings, and the calls that copy many settings into a variable.
var bulk = lazy.Regexp(`[,({]\s*(?:\*\*|\.\.\.)\w|([\w.]+)\.(?:putAll|load|update)\(`)

func (s *source) findOpenSections() {
	for _, found := range bulk().FindAllStringSubmatchIndex(s.code, -1) {
		home := owner{bracket: s.around(found[0] + 1)}
		if found[2] >= 0 {
			home.variable = s.code[found[2]:found[3]]
		}
		if section := s.sectionOf(home); section != nil {
			section.Open, section.loads = true, section.loads || found[2] >= 0
		}
	}
}

// findBranches marks the keys that are set twice, at different depths: which value holds is decided at run time.
func (s *source) findBranches() {
	for _, section := range s.Sections {
		seen, surest := map[string]bool{}, s.surest(section)
		for _, e := range section.Entries {
			if seen[e.Key] && s.conditional(e, surest) {
				e.Elsewhere, e.Unknown = "the code sets it in several branches", true
			}
			seen[e.Key] = true
		}
	}
}

// surest is the first statement of those that are indented least and stand alone, which is the likeliest to run on every path.
func (s *source) surest(section *Section) *Entry {
	var best *Entry
	for _, e := range section.Entries {
		if _, alone := s.alone(e); alone && !e.inList && (best == nil || s.depth(e) < s.depth(best)) {
			best = e
		}
	}
	return best
}

func (s *source) depth(e *Entry) int { return len(s.before(e.whole.start)) }

// conditional goes by the layout: such a statement stands further right than the surest one.
func (s *source) conditional(e, surest *Entry) bool {
	return !e.inList && surest != nil && s.depth(e) > s.depth(surest)
}
