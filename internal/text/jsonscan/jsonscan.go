// Package jsonscan finds the end of a JSON object and measures it, before it is decoded.
// Its size alone does not bound that work: an entry of three bytes can decode to hundreds.
package jsonscan

const (
	// deepest is several times the nesting of any document that is read.
	deepest = 32
	// mostFields is what a record has. An object with more is a map, whose further fields count as entries.
	mostFields = 32
)

// An Object is what has been scanned of one. It need not be valid JSON.
type Object struct {
	Bytes int
	// Entries counts the elements of its lists, and Nested those of them whose list lies within another. An empty list counts as one.
	Entries, Nested int
	// TooDeep is true where the scan ended for the depth of its nesting.
	TooDeep  bool
	InString bool

	escaped bool
	// open holds the objects and lists that have not ended, and lists counts the latter.
	open  []container
	lists int
}

type container struct {
	isList bool
	commas int
}

// Scan takes the next part of the object, which begins at its brace. It gives the offset after the object's end, or -1.
func Scan[T string | []byte](o *Object, text T) int {
	for i := range len(text) {
		switch c := text[i]; {
		case o.escaped:
			o.escaped = false
		case o.InString:
			o.InString, o.escaped = c != '"', c == '\\'
		case c == '"':
			o.InString = true
		case c == '{' || c == '[' || c == ',' || c == '}' || c == ']':
			if o.take(c); len(o.open) == 0 || o.TooDeep {
				o.Bytes += i + 1
				return i + 1
			}
		}
	}
	o.Bytes += len(text)
	return -1
}

func (o *Object) take(punctuation byte) {
	if punctuation == '{' || punctuation == '[' {
		o.open = append(o.open, container{isList: punctuation == '['})
		o.TooDeep = len(o.open) > deepest
	}
	if len(o.open) == 0 {
		return
	}
	switch inner := &o.open[len(o.open)-1]; punctuation {
	case '[':
		o.lists++
		o.countEntry()
	case ',':
		if inner.commas++; inner.isList || inner.commas >= mostFields {
			o.countEntry()
		}
	case '}', ']':
		if o.open = o.open[:len(o.open)-1]; inner.isList {
			o.lists--
		}
	}
}

func (o *Object) countEntry() {
	if o.Entries++; o.lists > 1 {
		o.Nested++
	}
}
