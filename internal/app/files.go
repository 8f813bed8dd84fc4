package app

import (
	"fmt"
	"io"
	"os"
	"slices"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/text/quote"
)

// mostFiles is a day of hourly logs from several pods, and well within the limit on open files.
const mostFiles = 200

// Streams holds a copy of each pipe, by the path that stands for it. The path - is standard input.
type Streams map[string]*io.SectionReader

// StreamName is how messages refer to a stream.
func StreamName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return quote.Name(path)
}

// open fails before anything is read if a file is missing, or the files are too large. A file that is named twice is read once.
func (a *App) open(paths []string) (inputs []offline.Input, closeAll func(), err error) {
	if len(paths) > mostFiles {
		return nil, nil, fmt.Errorf("at most %d files can be read at once; give the latest", mostFiles)
	}
	var files []*os.File
	closeAll = func() {
		for _, file := range files {
			_ = file.Close()
		}
	}
	var size int64
	for i, path := range paths {
		if stream := a.streams[path]; stream != nil {
			if !slices.Contains(paths[:i], path) {
				size += stream.Size()
				inputs = append(inputs, offline.Input{Name: StreamName(path), Reader: io.NewSectionReader(stream, 0, stream.Size())})
			}
			continue
		}
		file, err := a.workspace.Open(path)
		if err != nil {
			closeAll()
			return nil, nil, err
		}
		again := slices.ContainsFunc(files, func(other *os.File) bool { return other.Name() == file.Name() })
		if files = append(files, file); again {
			continue
		}
		if info, err := file.Stat(); err == nil {
			size += info.Size()
		}
		inputs = append(inputs, offline.Input{Name: quote.Name(path), Path: path, Reader: file})
	}
	if size > offline.MaxBytes {
		closeAll()
		return nil, nil, offline.ErrTooLarge
	}
	return inputs, closeAll, nil
}
