package capture_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/testkit/recording"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	ok(t, err)
	return string(data)
}

func decode(text string) (*observation.Observation, error) {
	var file bytes.Buffer
	if err := new(capture.Budget).Copy(&file, bufio.NewReader(strings.NewReader(text))); err != nil {
		return nil, err
	}
	return capture.Decode(file.Bytes())
}

func generic(t *testing.T, v any) (values any) {
	data, err := json.Marshal(v)
	ok(t, err)
	ok(t, json.Unmarshal(data, &values))
	return values
}

// The files of version 1 are never rewritten: if this fails, a field was renamed, retyped or dropped, and captures
// that users hold would lose it. One is of a real storm, and the others have a value in every field that a release wrote.
func TestVersionOneOpensWhole(t *testing.T) {
	for _, name := range []string{"v1-storm.json", "v1-every-field.json", "v1-every-field-ac458f8.json"} {
		o, err := decode(fixture(t, name))
		ok(t, err)
		again, err := capture.Encode(o, "test")
		ok(t, err)
		var written, rewritten struct{ Observation any }
		ok(t, json.Unmarshal([]byte(fixture(t, name)), &written))
		ok(t, json.Unmarshal(again, &rewritten))
		if diff := cmp.Diff(written, rewritten); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if d := diagnose.Diagnose(o); name == "v1-storm.json" && !strings.Contains(d.Summary, "a batch takes longer than max.poll.interval.ms") {
			t.Error(d.Summary)
		}
	}
}

func TestACaptureGivesTheSameDiagnosis(t *testing.T) {
	paths, _ := filepath.Glob("../../../diagnose/testdata/quick/*.json.gz")
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		r, err := recording.Load(path)
		ok(t, err)
		data, err := capture.Encode(r.Observation, "test")
		ok(t, err)
		o, err := decode(string(data))
		ok(t, err)
		if diff := cmp.Diff(generic(t, []any{r.Observation, diagnose.Diagnose(r.Observation)}), generic(t, []any{o, diagnose.Diagnose(o)})); diff != "" || bytes.Contains(data, []byte("canary")) {
			t.Errorf("%s changed, or holds a payload:\n%s", path, diff)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	whole := fixture(t, "v1-storm.json")
	edit := func(text, from, to string) string {
		if !strings.Contains(text, from) {
			t.Fatalf("no %s", from)
		}
		return strings.Replace(text, from, to, 1)
	}
	unchecked := edit(whole, `"checksum"`, `"note"`)
	for _, c := range []struct{ text, want string }{
		{whole[:len(whole)/2], "cut short"},
		{edit(whole, `"partitions": [`, `"partitions": canary [`), "not JSON from byte"},
		{edit(whole, `"committed": 0`, `"committed": 8`), "does not match its checksum"},
		{edit(whole, `"version": 1`, `"version": 2`), "version 2, and this release reads up to 1; upgrade"},
		{`{"format":"kafka-lag-capture","version":7,"written_by":{},"observation":[]}`, "version 7"},
		{edit(whole, `"version": 1`, `"version": "canary"`), "version or observation is missing"},
		{edit(unchecked, `"committed": 0`, `"committed": "canary"`), "wrong type"},
		{`{"format":"kafka-lag-capture","version":1,"observation":null}`, "lacks a time or a group"},
		{edit(whole, `"partitions": [`, `"partitions": `+strings.Repeat("[", 40)), "nested deeper"},
		{`{"format":"kafka-lag-capture","version":1}`, "observation is missing"},
	} {
		if _, err := decode(c.text); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
	sorted, err := json.Marshal(generic(t, json.RawMessage(whole)))
	ok(t, err)
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(whole, "\n", "\r\n"),
		"through jq -Sc":    string(sorted),
		"a later field":     edit(unchecked, `"group": {`, `"later": [1], "group": {`),
		"edited on purpose": edit(unchecked, "127.0.0.1", "hidden"),
	} {
		if _, err := decode(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A large value is hashed in parts, which must give the hash that the docs describe.
func TestTheChecksumOfALargeCapture(t *testing.T) {
	o, err := decode(fixture(t, "v1-every-field-ac458f8.json"))
	ok(t, err)
	o.Group.ID = "<é\u2028>"
	o.Partitions[0].Commits = slices.Repeat(o.Partitions[0].Commits, 3000)
	o.Partitions = slices.Repeat(o.Partitions, 2)
	data, err := capture.Encode(o, "test")
	ok(t, err)
	var written struct {
		Checksum    string
		Observation any
	}
	ok(t, json.Unmarshal(data, &written))
	canonical, err := json.Marshal(written.Observation)
	ok(t, err)
	if want := fmt.Sprintf("sha256:%x", sha256.Sum256(canonical)); written.Checksum != want {
		t.Errorf("got %s, want %s", written.Checksum, want)
	}
	_, err = decode(string(data))
	ok(t, err)
}

func TestNoCaptureIsWrittenThatCannotBeRead(t *testing.T) {
	o := &observation.Observation{Topics: make([]observation.Topic, 200_001)}
	if _, err := capture.Encode(o, "test"); err == nil || !strings.Contains(err.Error(), "too large for a capture") {
		t.Errorf("got %v", err)
	}
}

func TestItsSentencesAreOtherPeoplesText(t *testing.T) {
	unchecked := strings.Replace(fixture(t, "v1-every-field.json"), `"checksum"`, `"note"`, 1)
	o, err := decode(strings.ReplaceAll(unchecked, `"text`, `"\u001b[2J`))
	ok(t, err)
	d := diagnose.Diagnose(o)
	said, err := json.Marshal([]any{d.Summary, d.Findings, o.Gaps, o.History.Source, o.Details.Keys[0].TopHash, o.Details.Records[0].Shapes, o.Details.Quotas, o.Partitions[0].Problem})
	if ok(t, err); bytes.Contains(said, []byte(`\u001b`)) || !bytes.Contains(said, []byte(`\\x1b`)) {
		t.Errorf("%s", said)
	}
}

func TestQuotasAndPendingCommitsAreOtherPeoplesText(t *testing.T) {
	const hostile = "\x1b[2J"
	o, err := decode(fixture(t, "v1-every-field.json"))
	ok(t, err)
	o.Details.Quotas[0].ClientID, o.Details.Pending = hostile, &observation.PendingCommit{TransactionalID: hostile}
	data, err := capture.Encode(o, "test")
	ok(t, err)
	o, err = decode(string(data))
	if ok(t, err); o.Details.Quotas[0].ClientID != `\x1b[2J` || o.Details.Pending.TransactionalID != `\x1b[2J` {
		t.Errorf("got %q and %q", o.Details.Quotas[0].ClientID, o.Details.Pending.TransactionalID)
	}
}

func TestSaveReplacesOnlyWhenTold(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "c.json")
	ok(t, capture.Save(path, []byte("first"), false))
	err := capture.Save(path, []byte("second"), false)
	if kept, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(kept) != "first" {
		t.Errorf("%v, %s", err, kept)
	}
	ok(t, capture.Save(path, []byte("third"), true))
	kept, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); len(left) != 1 || string(kept) != "third" {
		t.Errorf("%v, %s", left, kept)
	}
}

func FuzzDecode(f *testing.F) {
	var compact bytes.Buffer
	ok(f, json.Compact(&compact, []byte(strings.Replace(fixture(f, "v1-every-field.json"), `"checksum"`, `"note"`, 1))))
	f.Add(compact.String())
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := decode(text); err == nil {
			_, err = json.Marshal(diagnose.Diagnose(o))
			ok(t, err)
		}
	})
}
