// Package capture keeps an observation in a file, to be diagnosed elsewhere. It is the one
// stored format, and every later release must open it: docs/offline.md says what may change.
package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"kafkalag/internal/observation"
)

const (
	// Format is the mark by which a capture is known.
	Format = "kafka-lag-capture"
	// version rises only for a change that an earlier release would misread. A new field is none.
	version = 1
	// MaxSize is several times the capture of a group with ten thousand partitions.
	MaxSize = 256 << 20
)

// ErrTooLarge is for more than MaxSize.
var ErrTooLarge = errors.New("the capture is over the limit of 256 MB; take a new one with kafka-lag capture, which writes none so large")

type file struct {
	Format    string `json:"format"`
	Version   int    `json:"version"`
	WrittenBy string `json:"written_by"`
	// Checksum may be removed by whoever edits the observation on purpose.
	Checksum    string          `json:"checksum,omitempty"`
	Observation json.RawMessage `json:"observation"`
}

// Encode gives indented JSON, so that an operator can see what is handed over.
func Encode(o *observation.Observation, release string) ([]byte, error) {
	observation, err := json.Marshal(toWire(o))
	if err != nil {
		return nil, err
	}
	sum, err := checksumOf(observation)
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(file{Format, version, "kafka-lag " + release, sum, observation}, "", "\t")
	if len(data) > MaxSize {
		return nil, errors.New("the capture would be over the limit of 256 MB")
	}
	return append(data, '\n'), err
}

// checksumOf covers the values and not their spelling, so that a change of line endings or a formatter does no harm.
func checksumOf(observation []byte) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(observation))
	decoder.UseNumber()
	var values any
	if err := decoder.Decode(&values); err != nil {
		return "", err
	}
	canonical, err := json.Marshal(values)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonical)), err
}

// Decode reads the capture at the start of r, and gives what follows it. Its errors quote nothing of the file.
func Decode(r io.Reader) (*observation.Observation, io.Reader, error) {
	damaged := func(how string) error {
		return fmt.Errorf("the capture is damaged: %s; copy the file again, or take a new one with kafka-lag capture", how)
	}
	limited := &io.LimitedReader{R: r, N: MaxSize}
	decoder := json.NewDecoder(limited)
	var f file
	err := decoder.Decode(&f)
	syntax, broken := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && limited.N == 0:
		return nil, nil, ErrTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, nil, damaged("it is cut short")
	case broken:
		return nil, nil, damaged(fmt.Sprintf("it is not JSON from byte %d on", syntax.Offset))
	case f.Version > version:
		return nil, nil, fmt.Errorf("the capture has format version %d, and this release reads up to %d; upgrade kafka-lag", f.Version, version)
	case err != nil && !mistyped:
		return nil, nil, err
	case mistyped || f.Format != Format || f.Version < 1 || f.Observation == nil:
		return nil, nil, damaged("its format, version or observation is missing")
	}
	if f.Checksum != "" {
		if sum, err := checksumOf(f.Observation); err != nil || sum != f.Checksum {
			return nil, nil, errors.New(`the capture does not match its checksum, so it was damaged or edited; copy it again or, if it was edited on purpose, remove its line "checksum"`)
		}
	}
	o := new(observed)
	if json.Unmarshal(f.Observation, o) != nil || o.At.IsZero() || o.Group.ID == "" {
		return nil, nil, damaged("its observation lacks a time or a group, or has a value of the wrong type")
	}
	return fromWire(o), io.MultiReader(decoder.Buffered(), r), nil
}
