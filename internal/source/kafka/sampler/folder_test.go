package sampler

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/kafka/client"
)

// sampleOnce is a process that takes one sample, some time ago, and saves it.
func sampleOnce(dir, cluster, group string, ago time.Duration, partitions int) (_ *Group, saved bool) {
	groups := NewGroups(dir)
	g, at := groups.Recall(cluster, group), client.Now().Add(-ago)
	parts := make([]observation.Partition, partitions)
	for i := range parts {
		id := partitionID{Topic: "orders", Index: int32(i)}
		parts[i] = observation.Partition{PartitionID: id, Committed: new(int64(5)), Log: &observation.Log{End: 9}}
	}
	g.Recorder.Members(at, observation.Group{State: observation.Stable, Members: []observation.Member{{ID: "a"}}})
	g.Recorder.Offsets(at, parts)
	return g, groups.Save(g)
}

func recalls(dir, cluster, group string) bool {
	return !NewGroups(dir).Recall(cluster, group).Recorder.Latest().IsZero()
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSamplesAreSavedByClusterAndGroupForTheirOwnerAlone(t *testing.T) {
	dir, group := filepath.Join(t.TempDir(), "kafka-lag", "samples"), "../"+strings.Repeat("long\x00", 100)
	g, saved := sampleOnce(dir, "eu", group, time.Minute, 1)
	if !saved || !recalls(dir, "eu", group) || recalls(dir, "us", group) || recalls(dir, "eu", "other") || filepath.Dir(g.file) != dir {
		t.Errorf("saved is %t, in %s", saved, g.file)
	}
	for path, want := range map[string]os.FileMode{g.file: 0o600, dir: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if _, saved := sampleOnce(dir, "", group, 0, 1); saved {
		t.Error("a cluster without an id could be any")
	}
}

func TestAServerTakesUpNewerSamplesAndDropsThoseOfAnotherCluster(t *testing.T) {
	dir := t.TempDir()
	sampleOnce(dir, "eu", "g", time.Hour, 1)
	server := NewGroups(dir)
	server.Recall("eu", "g")
	later, _ := sampleOnce(dir, "eu", "g", time.Minute, 1)
	if got := server.Recall("eu", "g").Recorder.Latest(); !got.Equal(later.Recorder.Latest()) {
		t.Errorf("got %s", got)
	}
	if !server.Recall("us", "g").Recorder.Latest().IsZero() {
		t.Error("the samples are of another cluster")
	}
}

func TestADamagedOrUnknownFileIsDiscarded(t *testing.T) {
	dir := t.TempDir()
	g, _ := sampleOnce(dir, "eu", "g", time.Minute, 1)
	whole, err := os.ReadFile(g.file)
	noError(t, err)
	plain, err := g.Recorder.Save(client.Now())
	noError(t, err)
	pack := func(text string) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(text))
		_ = w.Close()
		return packed.Bytes()
	}
	files := [][]byte{
		plain, pack("null"), pack("[1]"), pack(strings.Replace(string(plain), `"Version":1`, `"Version":2`, 1)),
		pack(strings.Replace(string(plain), `"Pauses"`, `"Renamed"`, 1)),
	}
	const header = 10 // which has a time and other bytes that no checksum covers
	for i := header; i < len(whole); i += 3 {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0xff
		files = append(files, whole[:i-header], whole[:i], flipped)
	}
	for i, file := range files {
		noError(t, os.WriteFile(g.file, file, 0o600))
		recalled := recalls(dir, "eu", "g")
		if _, err := os.Stat(g.file); recalled || err == nil {
			t.Errorf("file %d was used or kept", i)
		}
	}
}

func TestAFolderThatCannotBeWrittenLeavesTheSamplesInMemory(t *testing.T) {
	if g, saved := sampleOnce(filepath.Join(os.DevNull, "samples"), "eu", "g", 0, 1); saved || g.Recorder.Latest().IsZero() {
		t.Errorf("saved is %t", saved)
	}
}

func TestAFileIsWholeWhileManyReplaceIt(t *testing.T) {
	dir := t.TempDir()
	sampleOnce(dir, "eu", "g", time.Minute, 50)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 20 {
				if _, saved := sampleOnce(dir, "eu", "g", 0, 50); !saved || !recalls(dir, "eu", "g") {
					t.Errorf("saved is %t", saved)
				}
			}
		})
	}
	all.Wait()
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("got %v", left)
	}
}

func TestTheFolderIsBoundedInAgeNumberAndSize(t *testing.T) {
	type file struct {
		name  string
		age   time.Duration
		bytes int64
		kept  bool
	}
	many := []file{{"notes.txt", 100 * time.Hour, 2 * mostBytes, true}}
	for i := range mostFiles + 2 {
		many = append(many, file{fmt.Sprint(i, suffix), time.Duration(i) * time.Minute, 1, i < mostFiles})
	}
	for _, files := range [][]file{many, {
		{"new" + suffix, 0, mostBytes / 2, true}, {"large" + suffix, time.Hour, mostBytes/2 + 1, false},
		{"old" + suffix, history.KeptFor + time.Minute, 1, false}, {"future" + suffix, -2 * history.KeptFor, 1, false},
		{"killed" + suffix + "-1", time.Hour, 1, false}, {"written" + suffix + "-2", time.Second, 1, true},
	}} {
		dir := t.TempDir()
		for _, f := range files {
			path := filepath.Join(dir, f.name)
			noError(t, os.WriteFile(path, nil, 0o600))
			noError(t, os.Truncate(path, f.bytes))
			noError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-f.age)))
		}
		NewGroups(dir).Close()
		for _, f := range files {
			if _, err := os.Stat(filepath.Join(dir, f.name)); f.kept != (err == nil) {
				t.Errorf("%+v: %v", f, err)
			}
		}
	}
}

// BenchmarkFirstCall is all that saving adds to the first call about a group.
func BenchmarkFirstCall(b *testing.B) {
	for _, partitions := range []int{12, 1000, 20_000} {
		b.Run(fmt.Sprint(partitions, " partitions"), func(b *testing.B) {
			dir := b.TempDir()
			for b.Loop() {
				g, _ := sampleOnce(dir, "eu", "g", 0, partitions)
				_ = os.Remove(g.file)
			}
		})
	}
}
