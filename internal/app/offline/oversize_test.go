package offline_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"runtime"
	"strings"
	"testing"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/source/capture"
)

func TestAnOversizedCaptureIsRefusedUnloaded(t *testing.T) {
	packed := func(text string) []byte {
		var b bytes.Buffer
		zip := gzip.NewWriter(&b)
		_, _ = zip.Write([]byte(text))
		_ = zip.Close()
		return b.Bytes()
	}
	const head = `{"format":"kafka-lag-capture","version":1,"observation":{"at":"2026-01-05T12:00:00Z","group":{"id":"g"}`
	// Archives that follow one another are one archive.
	file := append(packed("$ cat *.json\n"+head+"}}\n"+head+`,"more":"`), bytes.Repeat(packed(strings.Repeat("}", 1<<20)), capture.MaxSize>>20)...)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	_, err := offline.Read(t.Context(), "", offline.Input{Reader: bytes.NewReader(append(file, packed(`"}}`)...))})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, capture.ErrTooLarge) || allocated > capture.MaxSize/10 {
		t.Errorf("allocated %d bytes: %v", allocated, err)
	}
}
