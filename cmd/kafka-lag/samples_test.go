package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A regular is a person with a cache folder.
type regular struct{ person }

func (p regular) expect(line string, code int, pattern string) {
	p.Helper()
	p.expectOf(p.command(line, "KAFKA_LAG_CACHE_DIR="+p.folder), code, pattern)
}

func (p regular) files() []string {
	files, _ := filepath.Glob(filepath.Join(p.folder, "samples", "*"))
	return files
}

// savedTimes finds those in RFC 3339, and those in milliseconds.
var savedTimes = regexp.MustCompile(`2\d{3}-[\d-]+T[\d:.]+Z|\b\d{13}\b`)

// wait makes the saved samples so much older.
func (p regular) wait(d time.Duration) {
	for _, path := range p.files() {
		unpacked, err := gzip.NewReader(bytes.NewBufferString(p.read(filepath.Join("samples", filepath.Base(path)))))
		noError(p.T, err)
		text, err := io.ReadAll(unpacked)
		noError(p.T, err)
		var aged bytes.Buffer
		packed := gzip.NewWriter(&aged)
		_, _ = packed.Write(savedTimes.ReplaceAllFunc(text, func(found []byte) []byte {
			if at, err := time.Parse(time.RFC3339, string(found)); err == nil {
				return at.Add(-d).AppendFormat(nil, time.RFC3339Nano)
			}
			millis, _ := strconv.ParseInt(string(found), 10, 64)
			return strconv.AppendInt(nil, millis-d.Milliseconds(), 10)
		}))
		noError(p.T, packed.Close())
		noError(p.T, os.WriteFile(path, aged.Bytes(), 0o600))
	}
}

// join adds a member that reads nothing, and returns once it has its partitions.
func (p regular) join(group string) (leave func()) {
	assigned, done := context.WithCancel(p.Context())
	member, err := kgo.NewClient(kgo.SeedBrokers(p.broker), kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit(),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { done() }))
	noError(p.T, err)
	p.Cleanup(member.Close)
	<-assigned.Done()
	return member.Close
}

func TestALaterRunBuildsOnTheSamplesOfAnEarlierOne(t *testing.T) {
	t.Parallel()
	p := regular{newPersonWith(t, time.Now().Add(-time.Hour))}
	p.join("billing")
	p.commit("looping", 4)
	leave := p.join("looping")
	p.expect("diagnose healthy --window-seconds 0", 3, `^UNKNOWN healthy\n.*Check\sagain\sin\s300\ss.*samples\sare\ssaved`)
	p.expect("diagnose billing --window-seconds 0", 3, `^UNKNOWN billing\n`)
	p.expect("diagnose looping --window-seconds 0", 3, `^UNKNOWN looping\n`)
	leave()
	p.join("looping")
	p.wait(330 * time.Second) // a poll interval, and the watches of two runs

	p.expect("diagnose healthy --window-seconds 0 --no-sampling", 3, `^UNKNOWN healthy\n.*--window-seconds\s300`)
	p.expect("diagnose healthy --window-seconds 0", 0, `^OK healthy\n`)
	p.expect("diagnose billing --window-seconds 0", 2, `^STOP billing · group-stalled\n`)
	p.expect("diagnose looping --window-seconds 0", 2, `^STOP looping · rebalance-storm\n`)
	p.expect("diagnose billing --at 2m", 3, `no sample covers it`)

	p.expect("history billing --window-seconds 0 --report past.html", 0, `Episode 1: group-stalled.*or\searlier\sto\snow.*Wrote past.html`)
	if !strings.Contains(p.read("past.html"), "1. group-stalled") {
		t.Error(p.read("past.html"))
	}

	p.wait(-time.Hour) // the clock is set back
	p.expect("diagnose billing --window-seconds 0", 3, `^UNKNOWN billing\n`)
}

func TestAPastMomentHasTheAssignmentOfThen(t *testing.T) {
	t.Parallel()
	p := regular{newPersonWith(t, time.Now().Add(-time.Hour))}
	p.join("billing")
	p.expect("lag billing", 0, ``)
	p.wait(10 * time.Minute)
	p.expect("lag billing", 0, ``)
	stalled := time.Now().UTC().Format(time.RFC3339Nano)
	p.expect("lag billing", 0, ``)
	p.join("billing")
	p.expect("lag billing", 0, ``)
	p.expect("diagnose billing --at "+stalled, 2, `^STOP billing · group-stalled\n`)
}

func TestAClockThatWasSetForwardSettlesNothing(t *testing.T) {
	t.Parallel()
	p := regular{newPerson(t)}
	p.expect("diagnose healthy --window-seconds 0", 3, `^UNKNOWN healthy\n`)
	p.wait(301 * time.Second) // which the records' timestamps belie
	p.expect("diagnose healthy --window-seconds 0", 3, `^UNKNOWN healthy\n`)
}

func TestTheSamplesOfARecreatedTopicShowNoStall(t *testing.T) {
	t.Parallel()
	p := regular{newPerson(t)}
	p.expect("diagnose billing --window-seconds 0", 3, `^UNKNOWN billing\n`)
	client, err := kgo.NewClient(kgo.SeedBrokers(p.broker), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	noError(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).DeleteTopic(t.Context(), "orders")
	noError(t, err)
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 2, 1, nil, "orders")
	noError(t, err)
	for i := range int32(20) {
		record := &kgo.Record{Topic: "orders", Partition: i % 2, Timestamp: time.Now().Add(-time.Hour)}
		noError(t, client.ProduceSync(t.Context(), record).FirstErr())
	}
	p.commit("billing", 4)
	p.wait(time.Hour)
	p.expect("diagnose billing --window-seconds 0", 3, `^UNKNOWN billing\n.*found\srecreated`)
}

func TestThePostMortemKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	p := newPersonWith(t, time.Now().Add(-time.Hour))
	p.expect("history "+hostileGroup+" --window-seconds 0 --json --report past.html", 0, `"episodes":\[\{"ongoing":true,"peak_lag":12,`)
	page := p.read("past.html")
	if strings.Contains(page, "<script") || strings.Contains(page, "\x1b") || !strings.Contains(page, "&lt;script") {
		t.Error(page)
	}
}

func TestNoSamplingSavesNothing(t *testing.T) {
	t.Parallel()
	p := regular{newPerson(t)}
	if p.expect("lag billing --no-sampling", 0, ``); len(p.files()) > 0 {
		t.Errorf("got %v", p.files())
	}
	if p.expect("lag billing", 0, ``); len(p.files()) != 1 {
		t.Errorf("got %v", p.files())
	}
}
