package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kafkalag/diagnose"
	"kafkalag/internal/app"
	"kafkalag/internal/render/report"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

// An output is a flag with which a person has part of a result written to disk. The tools themselves write nothing.
type output struct {
	flag, usage string
	// replaces lists the endings of the files that may be overwritten. Any other was named by a slip, such as a forgotten value.
	replaces []string
	isFolder bool
	write    func(cmd *cobra.Command, target string, result app.Result) error
}

var reportFile = &output{
	flag: "report", usage: "also write the diagnosis to this `FILE`, as one HTML page", replaces: []string{".html", ".htm"},
	write: func(cmd *cobra.Command, target string, result app.Result) error {
		d := result.(*app.Diagnosis)
		if asJSON, _ := cmd.Flags().GetBool("json"); asJSON { // its remedies then name tools, and the page is for a person
			retold := diagnose.For(ref.Person, d.Observation)
			d.Findings, d.Candidates = retold.Findings, retold.Candidates
		}
		var page bytes.Buffer
		if err := report.Write(&page, d, version()); err != nil {
			return err
		}
		return save(cmd, file{target, page.String(), shared})
	},
}

var postMortemFile = &output{
	flag: "report", usage: "also write every episode and deploy to this `FILE`, as one HTML page", replaces: reportFile.replaces,
	write: func(cmd *cobra.Command, target string, result app.Result) error {
		h := result.(*app.History)
		for i, e := range h.Episodes {
			if asJSON, _ := cmd.Flags().GetBool("json"); asJSON && e.Verdict != nil { // as for a diagnosis
				h.Episodes[i].Verdict = diagnose.For(ref.Person, e.Verdict.Observation)
			}
		}
		var page bytes.Buffer
		if err := report.WriteHistory(&page, h, version()); err != nil {
			return err
		}
		return save(cmd, file{target, page.String(), shared})
	},
}

// diffFile is left empty where there is no diff or the command fails, so that an earlier one is not applied in its place.
var diffFile = &output{
	flag: "save-diff", usage: "also write the diff to this `FILE`", replaces: []string{".diff", ".patch"},
	write: func(cmd *cobra.Command, target string, result app.Result) error {
		tuning := result.(*app.Tuning)
		if tuning.Patch != tuning.Diff { // it has lines that may hold a secret
			return save(cmd, file{target, tuning.Patch, private})
		}
		return save(cmd, file{target, tuning.Patch, shared})
	},
}

// planFolder writes all the files or none. One that differs may have been edited since, so replacing it takes --force.
var planFolder = &output{
	flag: "output-dir", usage: "write the files into this `FOLDER`, and do not print them", isFolder: true,
	write: func(cmd *cobra.Command, folder string, result app.Result) error {
		var files []file
		force, _ := cmd.Flags().GetBool("force")
		for _, planned := range result.(*app.Monitoring).Files {
			path := filepath.Join(folder, planned.Name)
			files = append(files, file{path, planned.Content, shared})
			if old, err := os.ReadFile(path); err == nil && string(old) != planned.Content && !force {
				return fmt.Errorf("%s exists and differs, so nothing was written; add --force to replace it", quote.Name(path))
			}
		}
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		return save(cmd, files...)
	},
}

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().String(o.flag, "", o.usage)
	if o == diffFile {
		o.emptyFirst(cmd)
	}
	if o.isFolder {
		cmd.Flags().Bool("force", false, "replace files in that folder")
		_ = cmd.MarkFlagDirname(o.flag) // it fails only for a flag that does not exist
	}
}

// target is blank unless the flag is set. It finds what it can of a wrong path now, not after a long watch.
func (o *output) target(flags *pflag.FlagSet) (string, error) {
	if o == nil {
		return "", nil
	}
	path, _ := flags.GetString(o.flag)
	if strings.HasPrefix(path, "-") { // meant for standard output, or the next flag after a forgotten value
		return "", fmt.Errorf("--%s takes a path, not %s; write ./ before one that begins with a dash", o.flag, quote.Name(path))
	}
	if path == "" || o.isFolder {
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

// emptyFirst has a command empty its file before anything can fail, its own flags included.
func (o *output) emptyFirst(cmd *cobra.Command) {
	cmd.Args = func(cmd *cobra.Command, _ []string) error { return o.empty(cmd.Flags()) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		own := pflag.NewFlagSet("", pflag.ContinueOnError) // the command's flags were parsed only up to the wrong one
		own.ParseErrorsAllowlist.UnknownFlags, own.Usage = true, func() {}
		own.String(o.flag, "", "")
		_ = own.Parse(os.Args[1:]) // err says what is wrong with them
		return errors.Join(usageError(cmd, err), o.empty(own))
	})
}

func (o *output) empty(flags *pflag.FlagSet) error {
	path, err := o.target(flags)
	if old, _ := os.Stat(path); old == nil || !old.Mode().IsRegular() {
		return err
	}
	if err := os.Truncate(path, 0); err != nil {
		return fmt.Errorf("%w; it still holds an earlier diff", cannotSave(path, err))
	}
	return nil
}
