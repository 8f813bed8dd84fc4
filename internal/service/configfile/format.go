package configfile

import (
	"errors"
	"path"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
)

// ErrFormat is returned for a file in no format that is read.
var ErrFormat = errors.New("its file type is not supported; use properties, INI, YAML, JSON, TOML, HOCON, Logstash, .env, " +
	"or Java, Kotlin, Scala, Python, JavaScript, TypeScript, Go, C#, Ruby or Rust source")

var (
	envName = lazy.Regexp(`^\.env($|[.-])|\.env$`)
	// anyFormat are the extensions that many formats share.
	anyFormat = []string{".conf", ".config", ".cfg", ".ini"}
)

func readerFor(name string) func(*File) error {
	name = strings.ToLower(path.Base(name))
	switch ext := path.Ext(name); {
	case languages[ext].name != "":
		return func(f *File) error { return f.readSource(languages[ext]) }
	case ext == ".yaml", ext == ".yml":
		return (*File).readYAML
	case ext == ".json":
		return (*File).readJSON
	case ext == ".toml":
		return (*File).readTOML
	case ext == ".hocon", name == "application.conf", name == "reference.conf":
		return (*File).readHOCON
	case strings.HasPrefix(name, "dockerfile"):
		return (*File).readDockerfile
	case envName().MatchString(name):
		return (*File).readDotenv
	case ext == ".properties":
		return (*File).readINI
	case slices.Contains(anyFormat, ext):
		return (*File).readByContent
	}
	return nil
}

// Readable reports whether a file's name allows for a format that is read.
func Readable(name string) bool { return readerFor(name) != nil }

// IsCode reports whether a file's name is that of source code.
func IsCode(name string) bool { return LanguageOf(name) != "" }

// LanguageOf is blank for a file that is not source code.
func LanguageOf(name string) string { return languages[strings.ToLower(path.Ext(name))].name }

// What only one format has. None can match a comment.
var (
	otherStart    = lazy.Regexp(`^(\s*[#%].*\n)*\s*(<|\[\s*\{)`)
	jsonStart     = lazy.Regexp(`^(\s*//.*\n)*\s*\{\s*["}]`)
	logstashBlock = lazy.Regexp(`(?m)^\s*(input|filter|output)\s*\{(?s:.*)=>`)
	tableHeader   = lazy.Regexp(`(?m)^[ \t]*\[\[?([\w."' -]+)\]\]?[ \t]*([#;][^\r\n]*)?\r?$`)
	exported      = lazy.Regexp(`(?m)^\s*(export\s+)?[A-Z][A-Z0-9_]*=`)
	yamlNesting   = lazy.Regexp(`(?m)^[\w.-]+:[ \t]*\r?\n\s*[ \t][\w"-]`)
	hoconSyntax   = lazy.Regexp(`(?m)^\s*(include\s+["\w]|[\w."-]+\s*[=:]?\s*\{|[\w.-]+\s*[=:]\s*["\[])`)
)

func (f *File) readByContent() error {
	switch text := f.Text; {
	case otherStart().MatchString(text):
		return ErrFormat
	case jsonStart().MatchString(text):
		return f.readJSON()
	case logstashBlock().MatchString(text):
		return f.readLogstash()
	case tableHeader().MatchString(text) && isTOML(text):
		return f.readTOML()
	case tableHeader().MatchString(text):
		return f.readINI()
	case yamlNesting().MatchString(text):
		return f.readYAML()
	case hoconSyntax().MatchString(text):
		return f.readHOCON()
	case exported().MatchString(text):
		return f.readDotenv()
	}
	return f.readProperties(span{0, len(f.Text)}, "")
}

// readINI reads each section as properties. A file with no section header is one section.
func (f *File) readINI() error {
	start, name := 0, ""
	for _, header := range tableHeader().FindAllStringSubmatchIndex(f.Text, -1) {
		if err := f.readProperties(span{start, header[0]}, name); err != nil {
			return err
		}
		start, name = f.lines(span{header[2], header[3]}).end, f.Text[header[2]:header[3]]
	}
	return f.readProperties(span{start, len(f.Text)}, name)
}
