package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"kafkalag/internal/render/terminal"
)

// shared is the mode of files that hold no secret, and are made to be handed on.
const shared, private = 0o644, 0o600

// A file is one to save. Its mode is the widest that it may have.
type file struct {
	path, content string
	mode          fs.FileMode
}

// save replaces no file until all are written in full. Libraries for atomic writes take one file at a time.
func save(cmd *cobra.Command, files ...file) error {
	drafts, targets := make([]string, len(files)), make([]string, len(files))
	for i, f := range files {
		resolved, _ := filepath.EvalSymlinks(f.path) // a link stays one, and a new file has nothing to resolve
		targets[i] = cmp.Or(resolved, f.path)
		if old, err := os.Stat(f.path); err == nil && !old.Mode().IsRegular() && !old.IsDir() {
			continue // a pipe or a device has no content to lose
		}
		drafts[i] = filepath.Join(filepath.Dir(targets[i]), ".kafka-lag-"+rand.Text())
		defer os.Remove(drafts[i])
		if err := f.writeDraft(drafts[i]); err != nil {
			return cannotSave(f.path, err)
		}
	}
	for i, f := range files {
		var err error
		if drafts[i] == "" {
			err = os.WriteFile(f.path, []byte(f.content), f.mode)
		} else {
			err = os.Rename(drafts[i], targets[i])
		}
		if err != nil {
			return cannotSave(f.path, err)
		}
		terminal.New(cmd.ErrOrStderr()).Wrote(f.path, len(f.content))
	}
	return nil
}

// writeDraft fails where the file itself could not be written, and gives the draft no wider mode than it has.
func (f file) writeDraft(path string) error {
	if old, err := os.OpenFile(f.path, os.O_WRONLY, 0); err == nil {
		info, err := old.Stat()
		if err := errors.Join(err, old.Close()); err != nil {
			return err
		}
		f.mode &= info.Mode()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	_, err = draft.WriteString(f.content)
	return errors.Join(err, draft.Sync(), draft.Close())
}
