package configfile

import (
	"strings"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/properties"
)

var (
	// propertyHead splits off an entry's key and separator, where the key needs no escapes.
	propertyHead = lazy.Regexp(`^([^\s=:\\]+)([ \t\f]*[=:][ \t\f]*|[ \t\f]+)`)
	// documentBreak is how Spring Boot separates the profiles in one file.
	documentBreak = lazy.Regexp(`(?m)^[ \t]*[#!]---[ \t]*\r?$`)
)

// readProperties reads the whole file, or the part of a ConfigMap that holds one.
func (f *File) readProperties(within span, name string) error {
	// Blank lines stand in for what comes before, so that an error names the file's own line.
	skipped := f.LineAt(within.start) - 1
	parsed, err := properties.Parse([]byte(strings.Repeat("\n", skipped) + f.at(within)))
	if err != nil {
		return err
	}
	ends := []int{}
	if strings.Contains(f.at(within), "spring.") {
		for _, found := range documentBreak().FindAllStringIndex(f.at(within), -1) {
			ends = append(ends, within.start+found[0])
		}
	}
	entries, shift := parsed.Entries, within.start-skipped
	for _, end := range append(ends, within.end) {
		section := &Section{Name: name, Style: Properties}
		section.add = f.addLine(section, span{within.start, end})
		for ; len(entries) > 0 && entries[0].Start+shift < end; entries = entries[1:] {
			section.Entries = append(section.Entries, f.property(entries[0], shift))
		}
		f.Sections = append(f.Sections, section)
	}
	return nil
}

func (f *File) property(p properties.Entry, shift int) *Entry {
	raw := f.Text[p.Start+shift : p.End+shift]
	start := p.End + shift - len(strings.TrimLeft(raw, " \t\f"))
	e := &Entry{Key: p.Key, Value: p.Value, whole: span{start, max(start, p.Start+shift+len(strings.TrimRight(raw, "\r\n")))}}
	if head := propertyHead().FindStringSubmatch(f.at(e.whole)); head != nil {
		e.key, e.value = span{start, start + len(head[1])}, span{start + len(head[0]), e.whole.end}
	} else {
		e.value, e.spell = e.whole, func(c Change) string { return c.Key + "=" + c.Value }
	}
	return e
}
