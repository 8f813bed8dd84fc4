package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/manifest"
	"kafkalag/internal/text/quote"
)

// Inputs are the files that a person named on the command line. Each is added to Roots, which restrict agents and never the operator.
// Close them when they have been read.
type Inputs struct {
	Roots Roots
	Stdin io.Reader
	// MaxBytes is the most that is read of a stream by whoever gets its path.
	MaxBytes int64
	// copies has the name of the stream that each temporary file holds.
	copies map[string]string
}

// Admit takes a name relative to the current folder, and gives its path for Roots. What can be read only once, "-" for
// standard input or a pipe such as <(kubectl logs), is copied to a private temporary file, so that a long log takes no memory.
func (in *Inputs) Admit(ctx context.Context, name string) (path string, err error) {
	if info, err := os.Stat(name); name == "-" || err == nil && !info.IsDir() && (!info.Mode().IsRegular() || strings.HasPrefix(name, "/dev/")) {
		if name, err = in.copy(ctx, name); err != nil {
			return "", err
		}
	}
	path, err = resolve(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", quote.Name(name), err)
	}
	folders, _ := in.Roots.resolved() // with none, nothing contains the file; a root that is wrong is reported when it is read
	if root, _ := containing(folders, path); root == "" {
		in.Roots = append(slices.Clip(in.Roots), projectOf(path))
	}
	return path, nil
}

// projectOf is the nearest folder above a file that is a repository or has a manifest, from which
// the client is detected and a diff is applied. Failing that, it is the file's own folder.
func projectOf(file string) string {
	own := filepath.Dir(file)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		own = file
	}
	for dir := own; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" || manifest.Is(e.Name()) }) {
			return dir
		}
	}
	return own
}

func (in *Inputs) copy(ctx context.Context, name string) (string, error) {
	file, err := os.CreateTemp("", "kafka-lag-input-")
	if err != nil {
		return "", err
	}
	defer file.Close()
	path, err := resolve(file.Name())
	if in.copies == nil {
		in.copies = map[string]string{}
	}
	if in.copies[path] = quote.Name(name); name == "-" {
		in.copies[path] = "standard input"
	}
	done := make(chan error, 1)
	go func() { done <- errors.Join(err, in.drain(name, file)) }() // neither opening nor reading a pipe can be cancelled
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", in.copies[path], err)
		}
		return path, nil
	}
}

// drain copies one byte too many, so that the reader sees that the limit was passed.
func (in *Inputs) drain(name string, to io.Writer) error {
	from := in.Stdin
	if name != "-" {
		pipe, err := os.Open(name)
		if err != nil {
			return err
		}
		defer pipe.Close()
		from = pipe
	}
	_, err := io.Copy(to, io.LimitReader(from, in.MaxBytes+1))
	return err
}

// Explain names the streams in an error that names their copies.
func (in *Inputs) Explain(err error) error {
	for path, name := range in.copies {
		err = errors.New(strings.ReplaceAll(err.Error(), quote.Name(path), name))
	}
	return err
}

// Close removes the copies.
func (in *Inputs) Close() {
	for path := range in.copies {
		_ = os.Remove(path) // it is in the temporary folder
	}
}
