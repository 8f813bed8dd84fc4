package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

func captureCommand(s *settings) *cobra.Command {
	// It is a diagnosis, whose observation is kept in place of its result.
	diagnosis := toolCommand{app.Jobs[slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Tool == ref.DiagnoseGroup })]}
	diagnosis.Command, diagnosis.Operands, diagnosis.Title = "capture", "GROUP", "Save a group's data, for a diagnosis without cluster access"
	diagnosis.Description = "Save all that a diagnosis reads of a group in one JSON file, which `kafka-lag offline` and diagnose_offline read anywhere. " +
		"It holds names, hosts, offsets and times, and no secret, key or record. Like diagnose, it may watch the group for up to 40 s."
	diagnosis.Examples = []string{"orders --bootstrap-server localhost:9092", "orders --window-seconds 180 --output incident.json", "orders --output - | gzip > orders.json.gz"}
	diagnosis.Arguments = slices.DeleteFunc(slices.Clone(diagnosis.Arguments), func(arg app.Argument) bool { return arg.Name != ref.Group && arg.Name != ref.WindowSeconds })
	cmd := diagnosis.declare(s, "")
	output := cmd.Flags().StringP("output", "o", "", "write to this `FILE`, or with - to standard output (default: GROUP-TIME.capture.json)")
	force := cmd.Flags().Bool("force", false, "replace the file if it exists")
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		if err := diagnosis.takeOperands(cmd, operands); err != nil {
			return usageError(cmd, err)
		}
		if err := checkTarget(*output, *force); err != nil {
			return err
		}
		result, err := diagnosis.call(cmd, s.config(), ref.Person)
		if err != nil {
			return err
		}
		o := result.Observed()
		data, err := capture.Encode(o, version())
		if err != nil {
			return err
		}
		if *output == "-" {
			_, err = cmd.OutOrStdout().Write(data)
			return err
		}
		path := cmp.Or(*output, captureName(o.Group.ID, o.At))
		if err := capture.Save(path, data, *force); err != nil {
			return cannotSave(path, err)
		}
		terminal.New(cmd.ErrOrStderr()).Wrote(path, len(data))
		return nil
	}
	return cmd
}

// checkTarget finds what it can of a wrong path now, not after a long watch.
func checkTarget(path string, force bool) error {
	if path == "" || path == "-" {
		return nil
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("--output: there is no folder %s", quote.Name(filepath.Dir(path)))
	}
	switch old, _ := os.Stat(path); {
	case old != nil && !old.Mode().IsRegular():
		return fmt.Errorf("--output: %s is a folder or a device; name a file, or - for standard output", quote.Name(path))
	case old != nil && !force:
		return cannotSave(path, fs.ErrExist)
	}
	return nil
}

func cannotSave(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; name another file with --output, or replace it with --force", quote.Name(path))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is that of the partial file
	}
	return fmt.Errorf("cannot write %s: %w", quote.Name(path), err)
}

// captureName keeps of a group id what is harmless in a file name on any system.
func captureName(group string, at time.Time) string {
	const longest = 100
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, group)
	return strings.TrimLeft(name[:min(len(name), longest)]+at.UTC().Format("-20060102T150405Z"), "-") + ".capture.json"
}
