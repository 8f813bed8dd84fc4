package sampler

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/source/history"
	"kafkalag/internal/source/kafka/client"
)

const (
	// suffix is in the name of every file that a folder reads or removes. A file that is being written has more after it.
	suffix = ".samples.gz"
	// largestFile is before compression. It holds the samples of a group of 50,000 partitions.
	largestFile = 32 << 20
	// A folder keeps the newest files, up to mostFiles and mostBytes. That is four servers' worth of groups.
	mostFiles, mostBytes = 4 * rememberedGroups, 64 << 20
)

// A folder keeps each group's samples in a file of its own. A file is only ever replaced whole, so processes need no lock, and one
// that is killed leaves the last file as it was. Nothing is lost but samples where a folder fails, so no failure is reported.
type folder string

// fileOf hashes the names, which may be long or hold anything.
func (f folder) fileOf(cluster, group string) string {
	return filepath.Join(string(f), fmt.Sprintf("%.16x%s", sha256.Sum256(fmt.Appendf(nil, "%q%q", cluster, group)), suffix))
}

// load removes a file that it cannot use.
func load(path string, r *history.Recorder) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	unpacked, err := gzip.NewReader(file)
	if err == nil {
		err = r.Restore(io.LimitReader(unpacked, largestFile), client.Now)
	}
	if _ = file.Close(); err != nil { // Windows removes no file that is open
		_ = os.Remove(path)
	}
}

// save does not wait for the disk. The checksum of gzip shows a file that a power cut has torn.
func save(path string, r *history.Recorder) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, err := r.Save(client.Now())
	if err != nil || len(data) >= largestFile {
		return errors.Join(err, errors.New("the samples cannot be saved"))
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+"-*") // its mode is 0600
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	packed, _ := gzip.NewWriterLevel(partial, gzip.BestSpeed) // it fails only for a level that does not exist
	_, err = packed.Write(data)
	if err := errors.Join(err, packed.Close(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// prune removes the files that are too old, and the oldest of those that there is no room for.
func (f folder) prune() {
	entries, _ := os.ReadDir(string(f))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.Contains(entry.Name(), suffix) {
			files = append(files, info)
		}
	}
	age := func(file fs.FileInfo) time.Duration { return time.Since(file.ModTime()).Abs() } // the clock may have been set back
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var count, bytes int64
	for _, file := range files {
		abandoned := !strings.HasSuffix(file.Name(), suffix) && age(file) > time.Minute
		if abandoned || age(file) > history.KeptFor || count == mostFiles || bytes+file.Size() > mostBytes {
			_ = os.Remove(filepath.Join(string(f), file.Name()))
		} else {
			count, bytes = count+1, bytes+file.Size()
		}
	}
}
