// Command notices writes the licences of all that is linked into kafka-lag, on any system, to the file that it is given.
package main

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)(-\w+)?(\.(txt|md))?$`)

// A module is Go itself, or a dependency.
type module struct{ name, folder string }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: notices FILE")
	}
	text, err := notices()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal("notices: ", err)
	}
}

func notices() ([]byte, error) {
	linked, err := linkedFolders()
	if err != nil {
		return nil, err
	}
	text := bytes.NewBufferString("kafka-lag includes the following software.\n")
	for _, m := range slices.SortedFunc(maps.Keys(linked), func(a, b module) int { return strings.Compare(a.name, b.name) }) {
		files := noticeFiles(m, linked[m])
		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no licence file", m.name)
		}
		for _, file := range files {
			notice, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(text, "\n==== %s: %s ====\n\n%s", m.name, filepath.ToSlash(file[len(m.folder)+1:]), notice)
		}
	}
	return text.Bytes(), nil
}

// linkedFolders gives the folders of each module's linked packages.
func linkedFolders() (map[module][]string, error) {
	const format = "{{if .Standard}}Go\t{{.Root}}\t{{.Dir}}" +
		"{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	linked := map[module][]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", format, "kafkalag/cmd/kafka-lag")
		list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system), os.Stderr
		out, err := list.Output()
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(out)) {
			if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 {
				m := module{fields[0], fields[1]}
				linked[m] = append(linked[m], fields[2])
			}
		}
	}
	return linked, nil
}

// noticeFiles looks in every folder from a package up to its module, since code that a module borrowed keeps its own licence.
func noticeFiles(m module, packages []string) (files []string) {
	folders := map[string]bool{}
	for _, folder := range packages {
		for ; len(folder) >= len(m.folder); folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entries, _ := os.ReadDir(folder) // go list has just read it
		for _, entry := range entries {
			if !entry.IsDir() && noticeName.MatchString(entry.Name()) {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return files
}
