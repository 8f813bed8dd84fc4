package configfile

import "kafkalag/internal/text/lazy"

var (
	// instruction matches those that settle how the program starts, with their continued lines, and the start of a build stage.
	instruction = lazy.Regexp(`(?m)^(?:FROM\b|(ENV|ENTRYPOINT|CMD)\b(?:.*\\\r?\n)*.*)`)
	// dockerSetting is a variable, a system property or an option. Its groups are the name and the value, twice.
	dockerSetting = lazy.Regexp(`^ENV\s+(\w+)[ \t]+["']?([^\s"'=\\]+)|(?:-D|--|\s)(\w[\w.-]*)=["']?([^\s"'\\-][^\s"'\\]*)`)
)

// readDockerfile gives the variables and the arguments of the last stage as one section.
func (f *File) readDockerfile() error {
	section := &Section{Style: Environment, add: func(Change) (edit, error) { return edit{}, errNoPlace }}
	for _, line := range instruction().FindAllStringSubmatchIndex(f.Text, -1) {
		if line[2] < 0 {
			section.Entries = nil
		}
		for _, found := range dockerSetting().FindAllStringSubmatchIndex(f.Text[line[0]:line[1]], -1) {
			if found[2] < 0 {
				found = found[4:]
			}
			key, value := span{line[0] + found[2], line[0] + found[3]}, span{line[0] + found[4], line[0] + found[5]}
			section.Entries = append(section.Entries,
				&Entry{Key: f.at(key), Value: f.at(value), key: key, value: value, whole: span{key.start, value.end}})
		}
	}
	f.Sections = []*Section{section}
	return nil
}
