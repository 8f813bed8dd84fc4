package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kafkalag/internal/app"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/ref"
)

// inputs are the files and the streams that the command line names. Close them when they have been read.
type inputs struct {
	workspace.Inputs
	streams app.Streams
	copies  []*os.File
}

func newInputs(roots workspace.Roots) *inputs {
	return &inputs{Inputs: workspace.Inputs{Roots: roots}, streams: app.Streams{}}
}

// takesStreams is true of logs and the like. A config file is known by its name and its place.
func takesStreams(arg app.Argument) bool { return arg.Type == app.List && arg.Value != "PATH" }

// isStream is true of what can be read only once: - for standard input, or a pipe such as <(kubectl logs).
func isStream(name string) bool {
	info, err := os.Stat(name)
	return name == "-" || err == nil && !info.IsDir() && (!info.Mode().IsRegular() || strings.HasPrefix(name, "/dev/"))
}

func (in *inputs) admitAll(cmd *cobra.Command, arg app.Argument, names []string) (paths []string, err error) {
	paths = make([]string, len(names))
	for i, name := range names {
		if paths[i], err = in.admit(cmd, arg, name); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// admit gives the path by which a job can read a file or a stream.
func (in *inputs) admit(cmd *cobra.Command, arg app.Argument, name string) (string, error) {
	switch file, line := app.SplitCandidate(name); {
	case line > 0 && arg.Name == ref.ConfigPath:
		path, err := in.Admit(file)
		return path + name[len(file):], err
	case !isStream(name):
		return in.Admit(name)
	case !takesStreams(arg):
		return "", fmt.Errorf("--%s cannot read %s; give the file itself, whose name says its format", arg.Name.Flag(), app.StreamName(name))
	case in.streams[name] == nil:
		if err := in.copy(cmd, name); err != nil {
			return "", fmt.Errorf("cannot read %s: %w", app.StreamName(name), err)
		}
	}
	return name, nil
}

// copy keeps a stream on disk, so that a long log takes no memory.
func (in *inputs) copy(cmd *cobra.Command, name string) error {
	file, err := createTemporary()
	if err != nil {
		return err
	}
	in.copies = append(in.copies, file)
	if name == "-" {
		terminal.New(cmd.ErrOrStderr()).Prompt(cmd.InOrStdin())
	}
	var size int64
	done := make(chan error, 1)
	go func() { // neither opening nor reading a pipe can be cancelled
		var err error
		size, err = drain(file, name, cmd.InOrStdin())
		done <- err
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case err := <-done:
		in.streams[name] = io.NewSectionReader(file, 0, size)
		return err
	}
}

// drain copies one byte too many, so that the reader sees that the limit was passed.
func drain(to io.Writer, name string, stdin io.Reader) (int64, error) {
	from := stdin
	if name != "-" {
		pipe, err := os.Open(name)
		if err != nil {
			return 0, err
		}
		defer pipe.Close()
		from = pipe
	}
	return io.Copy(to, io.LimitReader(from, offline.MaxBytes+1))
}

// Close frees the copies.
func (in *inputs) Close() {
	for _, file := range in.copies {
		_ = file.Close()
	}
}
