package configfile

import (
	"fmt"
	"strings"
	"unicode"
)

// A syntax is how a language writes strings and comments, which is all that must be known of it to match its brackets.
// Chroma's lexers know as much, but add 9 ms to every start and 5 MB to the binary, and read only 0.6 MB/s.
type syntax struct {
	name, lineComment string
	// otherComment also runs to the end of the line.
	otherComment   string
	nestedComments bool
	// quotings are tried in order.
	quotings []quoting
	// slashes is true where a regular expression stands between them.
	slashes bool
}

// A quoting is one kind of string. It ends with close, or else with its opening quotes.
type quoting struct {
	open, close string
	// raw strings have no backslash escapes. multiline ones may span lines.
	raw, multiline bool
	// splice opens code within the string, which a brace closes.
	splice string
	// character is true where the same quote also begins a name, as a Rust lifetime does.
	character bool
	// named is true where a name comes before the quote, as that of Scala's interpolator. A dollar then escapes a dollar or a quote.
	named bool
}

var (
	double, single = quoting{open: `"`}, quoting{open: `'`}
	character      = quoting{open: `'`, character: true}
	textBlock      = quoting{open: `"""`, multiline: true}
	rawBlock       = quoting{open: `"""`, multiline: true, raw: true}
	scriptStrings  = []quoting{double, single, {open: "`", multiline: true, splice: "${"}}

	java   = syntax{name: "java", lineComment: "//", quotings: []quoting{textBlock, double, single}}
	kotlin = syntax{name: "kotlin", lineComment: "//", nestedComments: true, quotings: []quoting{
		{open: `"""`, multiline: true, raw: true, splice: "${"}, {open: `"`, splice: "${"}, single, {open: "`"},
	}}
	scala = syntax{name: "scala", lineComment: "//", nestedComments: true, quotings: []quoting{
		{open: `"""`, multiline: true, raw: true, splice: "${", named: true}, {open: `"`, splice: "${", named: true}, rawBlock, double, character, {open: "`"},
	}}
	python = syntax{name: "python", lineComment: "#", quotings: []quoting{
		{open: `f"""`, multiline: true}, {open: `f'''`, multiline: true}, textBlock, {open: `'''`, multiline: true}, {open: `f"`, splice: "{"}, {open: `f'`, splice: "{"}, double, single,
	}}
	golang = syntax{name: "go", lineComment: "//", quotings: []quoting{double, single, {open: "`", multiline: true, raw: true}}}
	csharp = syntax{name: "c#", lineComment: "//", quotings: []quoting{
		{open: `@"`, multiline: true, raw: true}, {open: `@$"`, multiline: true, raw: true}, {open: `$"""`, multiline: true, raw: true}, rawBlock, {open: `$"`, splice: "{"}, double, single,
	}}
	rust = syntax{name: "rust", lineComment: "//", nestedComments: true, quotings: []quoting{
		{open: `r###"`, close: `"###`, multiline: true, raw: true}, {open: `r##"`, close: `"##`, multiline: true, raw: true}, {open: `r#"`, close: `"#`, multiline: true, raw: true},
		{open: `r"`, multiline: true, raw: true}, {open: `"`, multiline: true}, character,
	}}
	ruby       = syntax{name: "ruby", lineComment: "#", quotings: []quoting{{open: `"`, splice: "#{"}, single}, slashes: true}
	javascript = syntax{name: "javascript", lineComment: "//", quotings: scriptStrings, slashes: true}
	typescript = syntax{name: "typescript", lineComment: "//", quotings: scriptStrings, slashes: true}
)

// languages maps a file's extension to its syntax.
var languages = map[string]syntax{
	".java": java, ".kt": kotlin, ".scala": scala, ".py": python, ".go": golang, ".cs": csharp, ".rs": rust, ".rb": ruby,
	".js": javascript, ".mjs": javascript, ".cjs": javascript, ".ts": typescript, ".mts": typescript,
}

// unclosed is the end of a literal that has none. No literal ends at zero, which stands for there being none.
const unclosed = -1

// blankLiterals fills each string with quotes and each comment with spaces.
func (s *source) blankLiterals(l syntax) error {
	text := strings.NewReplacer("\r\n", " \n", "\r", "\n").Replace(string(ascii(s.Text)))
	code := []byte(text)
	for at := 0; at < len(text); {
		end, fill := l.commentEnd(text, at), byte(' ')
		if end == 0 {
			end, fill = l.stringEnd(text, at), '"'
		}
		switch end {
		case unclosed:
			return fmt.Errorf("line %d opens a string or a comment that is never closed", s.LineAt(at))
		case 0:
			at++
			continue
		}
		s.literals = append(s.literals, span{at, end})
		for ; at < end; at++ {
			if fill == '"' || code[at] != '\n' {
				code[at] = fill
			}
		}
	}
	s.code = string(code)
	return nil
}

func (l syntax) commentEnd(text string, at int) int {
	if strings.HasPrefix(text[at:], l.lineComment) || l.otherComment != "" && strings.HasPrefix(text[at:], l.otherComment) {
		line, _, _ := strings.Cut(text[at:], "\n")
		return at + len(line)
	}
	if l.lineComment != "//" || !strings.HasPrefix(text[at:], "/*") {
		return 0
	}
	for i, depth := at+2, 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "*/") {
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		} else if l.nestedComments && strings.HasPrefix(text[i:], "/*") {
			i, depth = i+1, depth+1
		}
	}
	return unclosed
}

func (l syntax) stringEnd(text string, at int) int {
	if l.slashes && text[at] == '/' {
		return patternEnd(text, at)
	}
	for _, q := range l.quotings {
		// The letter that ends a keyword, as in if"a", is no prefix.
		if strings.HasPrefix(text[at:], q.open) && (q.open[0] != 'f' || !strings.HasSuffix(text[:at], "i")) && (!q.named || at > 0 && unicode.IsLetter(rune(text[at-1]))) {
			return l.quotedEnd(text, at+len(q.open), q)
		}
	}
	return 0
}

// quotedEnd reads on from just after the opening quote.
func (l syntax) quotedEnd(text string, from int, q quoting) int {
	if q.character && !beginsCharacter(text[from:]) {
		return 0
	}
	if q.close == "" {
		q.close = strings.TrimLeft(q.open, "@$fr")
	}
	for i := from; i < len(text); i++ {
		switch rest := text[i:]; {
		case q.open[0] == '@' && strings.HasPrefix(rest, `""`), q.splice == "{" && strings.HasPrefix(rest, "{{"),
			q.named && (strings.HasPrefix(rest, "$$") || strings.HasPrefix(rest, `$"`) && !q.multiline):
			i++
		case q.raw && q.close == `"""` && strings.HasPrefix(rest, `""""`): // the first is still text
		case strings.HasPrefix(rest, q.close):
			return i + len(q.close)
		case rest[0] == '\\' && !q.raw && (q.splice != "{" || !strings.HasPrefix(rest, `\{`)):
			i += max(1, len(rest)-len(strings.TrimPrefix(rest, "\\ \n"))-1) // a line may be continued, after a carriage return too
		case rest[0] == '\n' && !q.multiline:
			return 0 // an apostrophe in markup
		case q.splice != "" && strings.HasPrefix(rest, q.splice):
			if i = l.spliceEnd(text, i+len(q.splice)); i == unclosed {
				return unclosed
			}
		}
	}
	if q.multiline {
		return unclosed
	}
	return 0
}

// beginsCharacter looks at what follows a quote. A character outside ASCII stands there as an x for each of its bytes.
func beginsCharacter(rest string) bool {
	return rest != "" && (rest[0] == '\\' || strings.HasPrefix(strings.TrimLeft(rest[1:], "x"), "'"))
}

// spliceEnd finds the brace that closes the code within a string.
func (l syntax) spliceEnd(text string, from int) int {
	for i, depth := from, 1; i < len(text); i++ {
		end := 0
		if l.lineComment == "//" { // in Python's, # asks for a format
			end = l.commentEnd(text, i)
		}
		if end == 0 {
			end = l.stringEnd(text, i)
		}
		switch {
		case end == unclosed:
			return unclosed
		case end > 0:
			i = end - 1
		case text[i] == '{':
			depth++
		case text[i] == '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return unclosed
}

// patternEnd takes a slash for the start of a regular expression where no value comes before it.
func patternEnd(text string, at int) int {
	const longestPattern = 4000
	before := strings.TrimRight(text[max(0, at-longestPattern):at], " \t\n")
	if before != "" && !strings.ContainsAny(before[len(before)-1:], "(,=:[!&|?{;>~") && !strings.HasSuffix(before, "return") {
		return 0
	}
	inClass := false
	for i := at + 1; i < min(len(text), at+longestPattern) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = text[i] == '['
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	return 0
}
