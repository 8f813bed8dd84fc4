package configfile

import (
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// A Body is the lines of some methods, as the first and the last of each.
type Body [][2]int

// Has reports whether a line is among them.
func (b Body) Has(line int) bool {
	return slices.ContainsFunc(b, func(lines [2]int) bool { return line >= lines[0] && line <= lines[1] })
}

var (
	// methodHead is a name and its parameters, up to the brace of the body.
	methodHead = lazy.Regexp(`[\w>\]]\s+(\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*(?::[^={;]*|throws [\w, .]+)?(?:=[^{;]*)?\{`)
	identifier = lazy.Regexp(`\w+`)
)

// Bean gives the method that makes one of Spring's beans, and those of the file that it names in turn. It is empty if there is none.
func (f *File) Bean(name string) (body Body) {
	methods, reached := map[string]span{}, []string{}
	previous := 0
	for _, head := range methodHead().FindAllStringSubmatchIndex(f.Code, -1) {
		method, end := f.Code[head[2]:head[3]], head[1]
		for depth := 1; depth > 0 && end < len(f.Code); end++ {
			depth += strings.Count(f.Code[end:end+1], "{") - strings.Count(f.Code[end:end+1], "}")
		}
		if previous > head[0] {
			continue
		}
		annotations := f.Text[previous:head[2]]
		if method == name || strings.Contains(annotations[max(0, strings.LastIndex(annotations, "@Bean")):], `"`+name+`"`) {
			reached = append(reached, method)
		}
		methods[method], previous = span{head[2], end}, end
	}
	for i := 0; i < len(reached); i++ {
		method := methods[reached[i]]
		body = append(body, [2]int{f.LineAt(method.start), f.LineAt(method.end - 1)})
		for _, word := range identifier().FindAllString(f.Code[method.start:method.end], -1) {
			if _, isMethod := methods[word]; isMethod && !slices.Contains(reached, word) {
				reached = append(reached, word)
			}
		}
	}
	return body
}
