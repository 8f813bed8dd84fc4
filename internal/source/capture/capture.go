// Package capture keeps an observation in a file, to be diagnosed elsewhere. It is the one
// stored format, and every later release must open it: docs/offline.md says what may change.
package capture

import (
	"bufio"
	"bytes"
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
)

type file struct {
	Format    string `json:"format"`
	Version   int    `json:"version"`
	WrittenBy string `json:"written_by"`
	// Checksum may be removed by whoever edits the observation on purpose.
	Checksum    string `json:"checksum,omitempty"`
	Observation span   `json:"observation"`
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
	if err != nil {
		return nil, err
	}
	if new(Budget).Copy(io.Discard, bufio.NewReader(bytes.NewReader(data))) != nil {
		return nil, errors.New("the group is too large for a capture, which holds 256 MB, " +
			"200,000 partitions and members, and 2,000,000 commits")
	}
	return append(data, '\n'), nil
}

func damaged(how string) error {
	return fmt.Errorf("the capture is damaged: %s; copy the file again, or take a new one with kafka-lag capture", how)
}

// Decode reads a capture that a Budget has let through. Its errors quote nothing of the file.
func Decode(data []byte) (*observation.Observation, error) {
	var f file
	err := json.Unmarshal(data, &f)
	syntax, broken := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case broken && syntax.Offset == int64(len(data)):
		return nil, damaged("it is cut short")
	case broken:
		return nil, damaged(fmt.Sprintf("it is not JSON from byte %d on", syntax.Offset))
	case f.Version > version:
		return nil, fmt.Errorf("the capture has format version %d, and this release reads up to %d; upgrade kafka-lag", f.Version, version)
	case err != nil && !mistyped:
		return nil, err
	case mistyped || f.Format != Format || f.Version < 1 || f.Observation == nil:
		return nil, damaged("its format, version or observation is missing")
	}
	if f.Checksum != "" {
		if sum, err := checksumOf(f.Observation); err != nil || sum != f.Checksum {
			return nil, errors.New(`the capture does not match its checksum, so it was damaged or edited; copy it again or, if it was edited on purpose, remove its line "checksum"`)
		}
	}
	o := new(observed)
	if json.Unmarshal(f.Observation, o) != nil || o.At.IsZero() || o.Group.ID == "" {
		return nil, damaged("its observation lacks a time or a group, or has a value of the wrong type")
	}
	return fromWire(o), nil
}
