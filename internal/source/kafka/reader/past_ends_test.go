package reader

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
)

// A datedTopic holds the timestamps of each partition's records. A partition that it lacks has no leader.
type datedTopic map[int32][]time.Time

func (d datedTopic) observation(at time.Time, partitions int32) *observation.Observation {
	o := &observation.Observation{At: at}
	for i := range partitions {
		o.Partitions = append(o.Partitions, observation.Partition{PartitionID: partitionID{Topic: "t", Index: i}, Log: &observation.Log{End: max(1, int64(len(d[i])))}})
	}
	return o
}

// round answers one round as brokers would, and counts the look-ups.
func (d datedTopic) round(s *EndSearch, wanted ...observation.Lookup) (asked int) {
	ps := client.Probes{}
	s.plan(wanted, ps)
	for id, p := range ps {
		for _, timestamp := range p.Timestamps {
			found := client.OffsetAnswer{Offset: int64(slices.IndexFunc(d[id.Index], func(t time.Time) bool { return t.UnixMilli() >= timestamp }))}
			if d[id.Index] == nil {
				found.Err = kerr.LeaderNotAvailable
			}
			p.Answers, asked = append(p.Answers, found), asked+1
		}
	}
	s.take(ps)
	return asked
}

func minutesBefore(at time.Time, minutes ...time.Duration) []time.Time {
	var times []time.Time
	for _, m := range minutes {
		times = append(times, at.Add(-m*time.Minute))
	}
	return times
}

func datedOffsets(p observation.Partition) []int64 {
	var offsets []int64
	for _, m := range p.DatedEnds {
		offsets = append(offsets, m.Offset)
	}
	return offsets
}

// idleReader sends nothing.
func idleReader(t *testing.T) *Reader {
	return connect(t, connection.Settings{BootstrapServers: "127.0.0.1:1"})
}

var firstPartition = []partitionID{{Topic: "t"}}

func TestRoundsMergeAndSkipWhatIsSettled(t *testing.T) {
	at := client.Now()
	records := minutesBefore(at, 55, 45, 15, 5)
	topic := datedTopic{0: records, 1: records}
	o := topic.observation(at, 2)
	s := idleReader(t).NewEndSearch(o, 0)
	if asked := topic.round(s, observation.Lookup{Partitions: firstPartition, Times: minutesBefore(at, 40, 20)}, observation.Lookup{Times: minutesBefore(at, 20)}); asked != 4 {
		t.Errorf("two times and the future in the sample, and one time in the other: asked %d", asked)
	}
	if asked := topic.round(s, observation.Lookup{Partitions: firstPartition, Times: minutesBefore(at, 50, 40, 30, 10)}); asked != 2 {
		t.Errorf("one time is known, and one lies where the log did not grow: asked %d", asked)
	}
	if a, b := datedOffsets(o.Partitions[0]), datedOffsets(o.Partitions[1]); !slices.Equal(a, []int64{1, 2, 2, 2, 3}) || !slices.Equal(b, []int64{2}) || len(o.Gaps) > 0 {
		t.Errorf("got %v, %v and %v", a, b, o.Gaps)
	}
}

func TestAFutureTimestampMarksTheWholeTopic(t *testing.T) {
	at := client.Now()
	topic := datedTopic{0: minutesBefore(at, 30, -60), 1: minutesBefore(at, 30, 5)}
	o := topic.observation(at, 2)
	s := idleReader(t).NewEndSearch(o, 0)
	topic.round(s, observation.Lookup{Times: minutesBefore(at, 20)})
	if !o.Partitions[0].Postdated || !o.Partitions[1].Postdated || !o.Lacks(observation.PartInput) {
		t.Errorf("got %+v", o)
	}
}

func TestAFailedLookUpCostsOnlyItsPartition(t *testing.T) {
	at := client.Now()
	topic := datedTopic{0: minutesBefore(at, 30, 5)}
	o := topic.observation(at, 2)
	topic.round(idleReader(t).NewEndSearch(o, 0), observation.Lookup{Times: minutesBefore(at, 20, 10)})
	if len(o.Partitions[0].DatedEnds) != 2 || o.Partitions[1].DatedEnds != nil || !o.Lacks(observation.PartInput) {
		t.Errorf("got %+v", o)
	}
}
