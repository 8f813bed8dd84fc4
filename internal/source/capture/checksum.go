package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"slices"
)

// smallValue is the most that is decoded at once into maps, which take tens of times the size of their JSON.
const smallValue = 64 << 10

// checksumOf covers the values and not their spelling, so that a change of line endings or a formatter does no harm.
func checksumOf(observation []byte) (string, error) {
	sum := sha256.New()
	err := addCanonical(sum, observation)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}

// addCanonical adds a value as encoding/json writes it from maps: with sorted keys and no spaces.
func addCanonical(sum hash.Hash, value []byte) error {
	switch large := len(value) > smallValue; {
	case large && value[0] == '{':
		return addObject(sum, value)
	case large && value[0] == '[':
		return addList(sum, value)
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		return err
	}
	canonical, err := json.Marshal(decoded)
	sum.Write(canonical)
	return err
}

func addObject(sum hash.Hash, object []byte) error {
	var fields map[string]span
	if err := json.Unmarshal(object, &fields); err != nil {
		return err
	}
	fmt.Fprint(sum, "{")
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			fmt.Fprint(sum, ",")
		}
		key, _ := json.Marshal(name) // a string always can be
		fmt.Fprintf(sum, "%s:", key)
		if err := addCanonical(sum, fields[name]); err != nil {
			return err
		}
	}
	fmt.Fprint(sum, "}")
	return nil
}

func addList(sum hash.Hash, list []byte) error {
	var entries []span
	if err := json.Unmarshal(list, &entries); err != nil {
		return err
	}
	fmt.Fprint(sum, "[")
	for i, entry := range entries {
		if i > 0 {
			fmt.Fprint(sum, ",")
		}
		if err := addCanonical(sum, entry); err != nil {
			return err
		}
	}
	fmt.Fprint(sum, "]")
	return nil
}

// A span is a json.RawMessage that is no copy.
// It suits json.Unmarshal of bytes that do not change, and not a Decoder, which reuses its own.
type span []byte

func (s *span) UnmarshalJSON(data []byte) error {
	*s = data
	return nil
}

func (s span) MarshalJSON() ([]byte, error) { return s, nil }
