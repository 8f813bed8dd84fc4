// Package manifest lists the direct dependencies in a service's build file.
package manifest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kafkalag/internal/text/lazy"
)

// Dependencies maps names to versions. A version is blank where the file leaves it open.
type Dependencies map[string]string

var readers = []struct {
	name lazy.Pattern
	read func([]byte) Dependencies
}{
	{lazy.Regexp(`^pom\.xml$`), readPOM},
	{lazy.Regexp(`\.csproj$`), readProject},
	{lazy.Regexp(`^go\.mod$`), readGoMod},
	{lazy.Regexp(`^package\.json$`), readPackage},
	{lazy.Regexp(`^build\.(gradle(\.kts)?|sbt)$`), readGradle},
	{lazy.Regexp(`^(requirements.*\.(txt|in)|pyproject\.toml|Pipfile|Cargo\.toml|Gemfile)$`), readRequirements},
}

// Is reports whether a path names a manifest.
func Is(path string) bool { return readerFor(path) != nil }

func readerFor(path string) func([]byte) Dependencies {
	for _, r := range readers {
		if r.name().MatchString(filepath.Base(path)) {
			return r.read
		}
	}
	return nil
}

// Read gives what it can: a manifest is only evidence, so one that is broken is no error.
func Read(path string, data []byte) Dependencies {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	found := readerFor(path)(text)
	for name, version := range found {
		found[name] = ""
		if number := versionNumber().FindStringSubmatch(version); number != nil {
			found[name] = number[1]
		}
	}
	return found
}

var (
	parentPOM = lazy.Regexp(`(?s)<parent>.*?</parent>`)
	// ownName matches what a manifest calls its program, in Maven, Go, npm, Python and Rust.
	ownName = lazy.Regexp(`(?m)<artifactId>([\w.-]+)<|^module \S*?([\w.-]+)(?:/v\d+)?\s*$|^\s{0,4}"?name"?\s*[:=]\s*"(?:@[\w-]+/)?([\w.-]+)"`)
)

// Name is that of the program which a manifest builds, or blank.
func Name(data []byte) string {
	own, _, _ := bytes.Cut(parentPOM().ReplaceAll(data, nil), []byte("<dependenc"))
	if found := ownName().FindSubmatch(own); found != nil {
		return string(bytes.Join(found[1:], nil))
	}
	return ""
}

// versionNumber matches a version that is pinned, at least to its major number.
var versionNumber = lazy.Regexp(`^\s*(?:==|~=|~>|[v^~=])?\s*(\d{1,6}(?:\.\d{1,6}){0,2})`)

func readPOM(data []byte) Dependencies {
	type artifact struct {
		ID      string `xml:"artifactId"`
		Version string `xml:"version"`
		Scope   string `xml:"scope"`
	}
	var pom struct {
		Parent     []artifact `xml:"parent"`
		Managed    []artifact `xml:"dependencyManagement>dependencies>dependency"`
		Direct     []artifact `xml:"dependencies>dependency"`
		Properties struct {
			All []struct {
				XMLName xml.Name
				Value   string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"properties"`
	}
	_ = xml.Unmarshal(declaration().ReplaceAll(data, nil), &pom)
	found := Dependencies{}
	for _, a := range slices.Concat(pom.Parent, pom.Managed, pom.Direct) {
		for _, p := range pom.Properties.All {
			a.ID = strings.ReplaceAll(a.ID, "${"+p.XMLName.Local+"}", p.Value)
			a.Version = strings.ReplaceAll(a.Version, "${"+p.XMLName.Local+"}", p.Value)
		}
		if a.Scope != "test" && found[a.ID] == "" {
			found[a.ID] = a.Version
		}
	}
	return found
}

// declaration may name an encoding, which the parser would refuse. Names and versions are ASCII in all of them.
var declaration = lazy.Regexp(`<\?xml[^>]*>`)

func readProject(data []byte) Dependencies {
	var project struct {
		Packages []struct {
			Include string `xml:",attr"`
			Version string `xml:",attr"`
		} `xml:"ItemGroup>PackageReference"`
	}
	_ = xml.Unmarshal(declaration().ReplaceAll(data, nil), &project)
	found := Dependencies{}
	for _, p := range project.Packages {
		found[p.Include] = p.Version
	}
	return found
}

func readGoMod(data []byte) Dependencies {
	found := Dependencies{}
	file, err := modfile.ParseLax("go.mod", data, nil)
	if err != nil {
		return found
	}
	for _, r := range file.Require {
		if path, _, _ := module.SplitPathVersion(r.Mod.Path); !r.Indirect {
			found[path] = r.Mod.Version
		}
	}
	return found
}

func readPackage(data []byte) Dependencies {
	var file struct{ Dependencies Dependencies }
	_ = json.Unmarshal(data, &file)
	return maps.Clone(file.Dependencies)
}

// Build scripts are programs, so only the usual ways to write a dependency are seen.
var (
	coordinates = lazy.Regexp(`["'][\w.-]+(?::|"\s*%+\s*")([\w.-]+)(?:(?::|"\s*%\s*")([^"']*))?["']`)
	plugin      = lazy.Regexp(`id\W+([\w.]+)\W+version\W+([\d.]+)`)
	notShipped  = lazy.Regexp(`^\s*(//|#|test[A-Z])`)
	requirement = lazy.Regexp(`(?:^\s*|["'])([A-Za-z][\w.-]*)(?:\[[^\]]*\])?(?:\s*=\s*(?:\{\s*version\s*=\s*)?["']|["'],\s*["']~)?\s*([=~^>]*\s*\d[\d.]*)?`)
)

// variable is a version that a script gives a name, and use takes it up, in Gradle's text or after sbt's %.
var (
	variable = lazy.Regexp(`(\w+)["']?(?:\s*=|,)\s*["'](\d[\w.-]*)["']`)
	use      = lazy.Regexp(`\$\{?(\w+)\}?|%\s*(\w+)`)
)

func readGradle(data []byte) Dependencies {
	versions := scan(data, variable())
	return scan(use().ReplaceAllFunc(data, func(text []byte) []byte {
		switch name := use().FindSubmatch(text); {
		case versions[string(name[1])] != "":
			return []byte(versions[string(name[1])])
		case versions[string(name[2])] != "":
			return []byte(`% "` + versions[string(name[2])] + `"`)
		}
		return text
	}), coordinates(), plugin())
}

func readRequirements(data []byte) Dependencies {
	found := Dependencies{}
	for name, version := range scan(data, requirement()) {
		found[strings.ReplaceAll(strings.ToLower(name), "_", "-")] = version
	}
	delete(found, "kafka") // only on the JVM is that a client, and here any quoted word is taken
	return found
}

func scan(data []byte, patterns ...*regexp.Regexp) Dependencies {
	found := Dependencies{}
	for line := range strings.Lines(string(data)) {
		for _, pattern := range patterns {
			for _, match := range pattern.FindAllStringSubmatch(line, -1) {
				if !notShipped().MatchString(line) && found[match[1]] == "" {
					found[match[1]] = match[2]
				}
			}
		}
	}
	return found
}
