package configfile

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/patch"
)

var (
	// plainKey matches, folded, the ends of the keys that never hold a secret. Any other key might.
	plainKey = lazy.Regexp(`(group(id|protocol|instanceid|remoteassignor)?|client(id|rack)|applicationid|bootstrapservers|securityprotocol|topics?|` +
		`maxpoll(records|interval)|timeout|interval|maxage|(max|min)(partitionfetch)?bytes(perpartition)?|batchsize|(assignment)?strateg(y|ies)|balancers|assigners|` +
		`autocommit(enable)?|offsetreset|offsetsinitial|frombeginning|isolationlevel|ackmode|(de)?serializer|converter|connector(class)?|tasksmax|concurrency|threads|replicas|replicacount|maxmessages|errorstolerance|deadletterqueue(topicname|topicreplicationfactor|contextheadersenable))(ms)?$`)
	// secretWord is wide, since it only shortens the context. secretSign is narrow, since it stops a change.
	secretWord = lazy.Regexp(`(?i)pass|pwd|secret|token|credential|jaas|login|auth|api|\bkeys?\b[^.]|key$|user|@|-----`)
	secretSign = lazy.Regexp(`(?i)passw|passphrase|[^a-z]pass\b|pwd|secret|token|credential|jaas|login|sasl|auth\b|authoriz|bearer|user.?info|[a-z._-]key["']?\s*[:=]|:[^\s/]+@|-----`)
	// longWord matches what may be a pasted key, if it has a digit in it.
	longWord = lazy.Regexp(`[A-Za-z0-9+/]{20,}`)
	// prose is a comment of words and short numbers, as opposed to a setting or a pasted key that was commented out.
	prose = lazy.Regexp(`^[\s,;"']*[#!/][\s#!/*=-]*((\pL[\pL'’.-]{0,29}|\d{1,7})[,.;)]*(\s+\(?|$))*[\s#*=-]*$`)
	// structure is punctuation, or a key whose values follow on other lines.
	structure = lazy.Regexp(`^[\s{}\[\](),;"'-]*$|^[\s-]*"?[\w.%-]+"?:[\s{\[]*$`)
	// bareCode holds no number long enough to be a PIN.
	bareCode = lazy.Regexp(`^(\D|\d{1,3}\b)*$`)
)

func (e *Entry) plain() bool {
	return !e.Unknown && plainKey().MatchString(Fold(e.Key)) && !strings.Contains(e.Value, "@") && !secretSign().MatchString(e.Key) &&
		(!e.Expression || !secretSign().MatchString(e.Value))
}

// classified judges each line by what is left of it once the plain settings are taken out.
func (f *File) classified() []patch.Line {
	rest, opaque := []byte(f.Text), make([]bool, len(f.Text))
	hide := func(s span, hidden bool) {
		for i := s.start; i < s.end; i++ {
			opaque[i] = hidden
		}
	}
	for _, literal := range f.literals {
		hide(literal, true)
	}
	for _, section := range f.Sections {
		for _, e := range section.Entries {
			if e.plain() {
				hide(e.whole, false)
				copy(rest[e.whole.start:], strings.Repeat(" ", e.whole.end-e.whole.start))
			} else if section.Style != Code && section.Style != Workload {
				hide(e.whole, true)
			}
		}
	}
	var lines []patch.Line
	at := 0
	for content := range strings.Lines(f.Text) {
		left, hidden := strings.TrimSpace(string(rest[at:at+len(content)])), false
		for end := at + len(content); at < end; at++ {
			hidden = hidden || opaque[at]
		}
		secret := mayBeSecret(left) || strings.ContainsFunc(content, unprintable)
		known := structure().MatchString(left) || prose().MatchString(left) || f.Language != "" && bareCode().MatchString(left)
		lines = append(lines, patch.Line{Content: content, Private: secret || hidden || !known || secretWord().MatchString(left), Secret: secret})
	}
	if len(lines) > 0 {
		lines[0].Content = f.mark + lines[0].Content
	} else if f.mark != "" {
		lines = []patch.Line{{Content: f.mark}}
	}
	return lines
}

func mayBeSecret(text string) bool {
	for _, word := range longWord().FindAllString(text, -1) {
		if strings.ContainsAny(word, "0123456789") {
			return true
		}
	}
	return secretSign().MatchString(text)
}

// unprintable text would not come through JSON and a terminal unchanged.
func unprintable(r rune) bool {
	return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r)
}
