package configfile

import (
	"strings"

	"kafkalag/internal/text/lazy"
)

// A Method is one of a class in Java or Kotlin.
type Method struct {
	Name string
	// Head is its annotations and its signature, and Code all from its name on, as File.Code has it.
	Head, Code  string
	First, Last int
}

// methodHead is a name and its parameters, up to the brace of the body or the start of Kotlin's expression.
var methodHead = lazy.Regexp(`[\w>\]]\s+(\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*(?::[^={;]*|throws [\w, .]+)?[={]`)

// Methods leaves out those within another.
func (f *File) Methods() (methods []Method) {
	for previous := 0; ; {
		head := methodHead().FindStringSubmatchIndex(f.Code[previous:])
		if head == nil {
			return methods
		}
		name, body := span{previous + head[2], previous + head[3]}, previous+head[1]-1
		if strings.HasSuffix(strings.TrimSpace(f.Code[previous:name.start]), "class") { // Kotlin's, with its constructor
			previous = body + 1
			continue
		}
		end := f.bodyEnd(body)
		start := previous + 1 + strings.LastIndexByte(f.Code[previous:name.start], ';')
		methods = append(methods, Method{Name: f.at(name), Head: f.Text[start:body], Code: f.Code[name.start:end], First: f.LineAt(name.start), Last: f.LineAt(end - 1)})
		previous = end
	}
}

// bodyEnd is the first line end outside brackets that no chained call follows.
func (f *File) bodyEnd(start int) int {
	for i, depth := len(f.Code)-len(strings.TrimLeft(f.Code[start:], "= \t\n")), 0; i < len(f.Code); i++ {
		switch f.Code[i] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		}
		if depth < 0 || depth == 0 && f.Code[i] == '\n' && !continued().MatchString(f.Code[i:]) {
			return i
		}
	}
	return len(f.Code)
}
