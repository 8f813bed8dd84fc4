package replay

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"kafkalag/internal/observation"
)

const extension = ".json.gz"

// A file holds a partition's samples from all the snapshots of a view side by side.
// They mostly repeat, which gzip notices only within 32 KB.
type file struct {
	Recording *Recording
	Commits   map[string][][]observation.Commit
	SeenEnds  map[string][][]observation.Mark
}

// partitions gives those of every snapshot, each with a key for its view and its name.
func (f *file) partitions() iter.Seq2[string, *observation.Partition] {
	return func(yield func(string, *observation.Partition) bool) {
		for _, m := range f.Recording.Moments {
			for _, s := range m.Snapshots {
				for i, p := range s.Observation.Partitions {
					if !yield(fmt.Sprintf("%s/%s-%d", m.View, p.Topic, p.Index), &s.Observation.Partitions[i]) {
						return
					}
				}
			}
		}
	}
}

func (f *file) takeSamples() {
	for key, p := range f.partitions() {
		f.Commits[key], f.SeenEnds[key] = append(f.Commits[key], p.Commits), append(f.SeenEnds[key], p.SeenEnds)
		p.Commits, p.SeenEnds = nil, nil
	}
}

func (f *file) returnSamples() {
	for key, p := range f.partitions() {
		p.Commits, f.Commits[key] = f.Commits[key][0], f.Commits[key][1:]
		p.SeenEnds, f.SeenEnds[key] = f.SeenEnds[key][0], f.SeenEnds[key][1:]
	}
}

// Save writes gzipped JSON into a folder, under the scenario's Kind.
func (r *Recording) Save(dir string) error {
	f := &file{r, map[string][][]observation.Commit{}, map[string][][]observation.Mark{}}
	f.takeSamples()
	defer f.returnSamples()
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // it fails only for an unknown level
	return errors.Join(json.NewEncoder(zip).Encode(f), zip.Close(), os.MkdirAll(dir, 0o750),
		os.WriteFile(filepath.Join(dir, r.Scenario.Kind+extension), packed.Bytes(), 0o600))
}

// LoadSet reads the recordings in a folder. It is an error if there are none.
func LoadSet(dir string) ([]*Recording, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*"+extension)) // a bad pattern matches nothing
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no recordings", dir)
	}
	var set []*Recording
	for _, path := range paths {
		r, err := load(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		set = append(set, r)
	}
	return set, nil
}

func load(path string) (*Recording, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var f file
	if err := json.NewDecoder(zip).Decode(&f); err != nil {
		return nil, err
	}
	f.returnSamples()
	return f.Recording, nil
}
