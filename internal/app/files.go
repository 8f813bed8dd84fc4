package app

import (
	"fmt"
	"os"
	"slices"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/text/quote"
)

// mostFiles is a day of hourly logs from several pods, and well within the limit on open files.
const mostFiles = 200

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
	for _, path := range paths {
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
		inputs = append(inputs, offline.Input{Name: quote.Name(path), Reader: file})
	}
	if size > offline.MaxBytes {
		closeAll()
		return nil, nil, offline.ErrTooLarge
	}
	return inputs, closeAll, nil
}
