package configfile

import (
	"fmt"
	"strings"

	"github.com/joho/godotenv"

	"kafkalag/internal/text/lazy"
)

var (
	// assignment locates a variable, since the library gives no positions. Its groups are
	// the whole, the name, and the value in double quotes, in single quotes or in none.
	assignment = lazy.Regexp(`^[ \t]*((?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*` +
		`(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|((?:[^\s"'#](?:[ \t]*[^\s#]|#)*)?)))[ \t]*(?:#[^\r\n]*)?(?:\r\n|\r|\n|$)`)
	// noAssignment is a blank line, a comment, or a bare name, which Docker fills from its own environment.
	noAssignment = lazy.Regexp(`^[ \t]*(#[^\r\n]*|(export[ \t]+)?\w+[ \t]*)?(\r\n|\r|\n|$)`)
)

func (f *File) readDotenv() error {
	section := &Section{Style: Environment}
	section.add = f.addLine(section, span{0, len(f.Text)})
	f.Sections = []*Section{section}
	for at := 0; at < len(f.Text); {
		if skipped := noAssignment().FindString(f.Text[at:]); skipped != "" {
			at += len(skipped)
			continue
		}
		found := assignment().FindStringSubmatchIndex(f.Text[at:])
		if found == nil {
			return fmt.Errorf("line %d is not NAME=value, or has a quote that is not closed", f.LineAt(at))
		}
		group := func(i int) span { return span{at + found[2*i], at + found[2*i+1]} }
		e := &Entry{Key: f.at(group(2)), whole: group(1), key: group(2)}
		for i := 3; i <= 5; i++ {
			if found[2*i] >= 0 {
				e.value = group(i)
			}
		}
		// The library would expand a placeholder, which must stay as it is.
		if e.Value = f.at(e.value); !strings.Contains(e.Value, "$") {
			values, err := godotenv.Unmarshal("NAME" + f.Text[e.key.end:e.whole.end])
			if err != nil {
				return fmt.Errorf("line %d has a value that cannot be read", f.LineAt(at))
			}
			e.Value = strings.TrimSpace(values["NAME"])
		}
		section.Entries, at = append(section.Entries, e), at+found[1]
	}
	return nil
}
