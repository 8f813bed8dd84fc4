package offline_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/source/capture"
)

// captureHead lacks the two braces that end it.
const captureHead = `{"format":"kafka-lag-capture","version":1,"observation":{"at":"2026-01-05T12:00:00Z","group":{"id":"g"}`

func packed(text string) []byte {
	var b bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = zip.Write([]byte(text))
	_ = zip.Close()
	return b.Bytes()
}

// allocatedFor reads a file, and gives all the bytes that this allocated.
func allocatedFor(t *testing.T, file []byte) (uint64, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := offline.Read(t.Context(), "", offline.Input{Reader: bytes.NewReader(file)})
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, err
}

func emptyObjects(count int) string { return "[" + strings.Repeat("{},", count-1) + "{}]" }

func TestAnOversizedCaptureIsRefusedUnloaded(t *testing.T) {
	// Archives that follow one another are one archive.
	file := packed("$ cat *.json\n" + captureHead + "}}\n" + captureHead + `,"more":"`)
	file = append(file, bytes.Repeat(packed(strings.Repeat("}", 1<<20)), capture.MaxSize>>20)...)
	allocated, err := allocatedFor(t, append(file, packed(`"}}`)...))
	if !errors.Is(err, capture.ErrTooLarge) || allocated > capture.MaxSize/10 {
		t.Errorf("allocated %d bytes: %v", allocated, err)
	}
}

func TestACaptureOfTinyEntriesIsRefusedUnloaded(t *testing.T) {
	for name, text := range map[string]string{
		"partitions":       captureHead + `,"partitions":` + emptyObjects(200_001) + "}}",
		"nulls":            captureHead + `,"gaps":[` + strings.Repeat("null,", 200_000) + "null]}}",
		"commits":          captureHead + `,"partitions":[{"commits":` + emptyObjects(2_000_001) + "}]}}",
		"fields":           captureHead + strings.Repeat(`,"a":0`, 201_000) + "}}",
		"captures":         strings.Repeat(captureHead+"}}\n", 5001),
		"spread over many": strings.Repeat(captureHead+`,"partitions":`+emptyObjects(70_000)+"}}\n", 3),
	} {
		for _, file := range [][]byte{[]byte(text), packed(text)} {
			if allocated, err := allocatedFor(t, file); !errors.Is(err, capture.ErrTooMany) || allocated > 5<<20 {
				t.Errorf("%s: allocated %d bytes: %v", name, allocated, err)
			}
		}
	}
}

func TestTheLimitsOfCapturesHoldForAllInputsTogether(t *testing.T) {
	half := captureHead + `,"topics":` + emptyObjects(100_001) + "}}"
	if _, err := observeAll("", half, half); !errors.Is(err, capture.ErrTooMany) {
		t.Errorf("got %v", err)
	}
}

func TestMemoryKeepsToTheSizeOfTheInput(t *testing.T) {
	const tooMany, bytesForEach = "over the limit of 250,000", 20
	const connector = `{"name":"sink%d","connector":{"state":"RUNNING"},"tasks":%s}` + "\n"
	for name, c := range map[string]struct{ text, refusal string }{
		"blank lines": {text: "{" + strings.Repeat("\n", 1<<20)},
		"threads":     {`{"threads":` + emptyObjects(300_000) + "}", tooMany},
		"tasks":       {fmt.Sprintf(connector, 0, emptyObjects(300_000)), tooMany},
		"Burrow":      {`{"status":{"complete":1,"group":"g","partition_count":1,"partitions":` + emptyObjects(300_000) + "}}", tooMany},
	} {
		allocated, err := allocatedFor(t, packed(c.text))
		asExpected := (err != nil) == (c.refusal != "") && strings.Contains(fmt.Sprint(err), c.refusal)
		if !asExpected || allocated > uint64(bytesForEach*len(c.text)) {
			t.Errorf("%s: allocated %d bytes for %d: %v", name, allocated, len(c.text), err)
		}
	}
	tasks := emptyObjects(130_000)
	_, err := observeAll("", fmt.Sprintf(connector, 1, tasks), fmt.Sprintf(connector, 2, tasks))
	if !strings.Contains(fmt.Sprint(err), tooMany) {
		t.Errorf("the tasks of two connectors: got %v", err)
	}
}

func TestManySmallCapturesShareOneBuffer(t *testing.T) {
	const captures, bytesForEach = 200, 32 << 10
	allocated, err := allocatedFor(t, []byte(strings.Repeat(captureHead+"}}\n", captures)))
	if err != nil || allocated > captures*bytesForEach {
		t.Errorf("allocated %d bytes: %v", allocated, err)
	}
}
