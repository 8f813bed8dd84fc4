package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/quote"
	"kafkalag/internal/report"
	"kafkalag/internal/terminal"
	"kafkalag/internal/view"
)

// An output is a flag with which a person has part of a result written to disk. The tools themselves write nothing.
type output struct {
	flag, usage string
	// replaces lists the endings of the files that may be overwritten. Any other was named by a slip, such as a forgotten value.
	replaces []string
	write    func(target string, result view.Result, stderr *terminal.Screen) error
}

// shared is the mode of files that hold no secret, and are made to be handed on.
const shared = 0o644

var reportFile = &output{
	flag: "report", usage: "also write the diagnosis to this `FILE`, as one HTML page", replaces: []string{".html", ".htm"},
	write: func(target string, result view.Result, stderr *terminal.Screen) error {
		var page bytes.Buffer
		if err := report.Write(&page, result.(*view.Diagnosis), version()); err != nil {
			return err
		}
		return save(target, page.Bytes(), stderr)
	},
}

// diffFile is written even where there is no diff, so that an earlier one is not applied in its place.
var diffFile = &output{
	flag: "save-diff", usage: "also write the diff to this `FILE`", replaces: []string{".diff", ".patch"},
	write: func(target string, result view.Result, stderr *terminal.Screen) error {
		return save(target, []byte(result.(*view.Tuning).Diff), stderr)
	},
}

// target is blank unless the flag is set. It finds what it can of a wrong path now, not after a long watch.
func (o *output) target(cmd *cobra.Command) (string, error) {
	if o == nil {
		return "", nil
	}
	path, _ := cmd.Flags().GetString(o.flag)
	if path == "" || o.replaces == nil {
		return path, nil
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return "", fmt.Errorf("--%s: there is no folder %s", o.flag, quote.Name(filepath.Dir(path)))
	}
	switch old, _ := os.Stat(path); {
	case old == nil:
	case old.IsDir():
		return "", fmt.Errorf("--%s: %s is a folder; name a file in it", o.flag, quote.Name(path))
	case old.Size() > 0 && !slices.Contains(o.replaces, strings.ToLower(filepath.Ext(path))):
		return "", fmt.Errorf("--%s would overwrite %s; name a new file, or one that ends in %s", o.flag, quote.Name(path), o.replaces[0])
	}
	return path, nil
}

func save(path string, content []byte, stderr *terminal.Screen) error {
	if err := os.WriteFile(path, content, shared); err != nil {
		return err
	}
	stderr.Wrote(path, len(content))
	return nil
}
