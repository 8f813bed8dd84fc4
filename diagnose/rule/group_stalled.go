package rule

import (
	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
)

var groupStalled = Rule{
	Code:     "group-stalled",
	Signal:   "Members are present and records wait, yet no commit has moved for several times the longest batch, or past the poll interval where none was measured.",
	Unlike:   "Long batches; a sink that commits rarely; a broker that was down until a moment ago.",
	Measures: []Measure{batchTime},
	Explains: []string{"member-stalled", "partition-stalled"},
	Cure:     "Find what the members wait for.",
	check:    checkGroupStalled,
}

func checkGroupStalled(q *inquiry) answer {
	return q.judgeStalls(wholeGroup, "Take a thread dump, and see whether the service's output shows recent records.", func([]model.Stall, []*model.Partition) *Finding {
		f := newFinding(StatusStop, "The members have partitions assigned, but no committed offset is advancing.")
		// Members need a few seconds to find a broker that has come back. From a clock that runs fast, commits seem to have stopped too.
		if q.watch(observation.ShortWatch.Seconds()); q.Live() && q.Watched < observation.ShortWatch && !q.Sampled {
			f.rival("A broker was down until a moment ago, and the members have not reconnected yet.", "See whether the brokers have just restarted, or check again in a minute.", healthy)
		}
		f.rival("They do process records, and only the commit is missing or failing.", "See whether the service's output shows recent records.", "never-committed")
		f.Remedies = []Remedy{{Action: "Check what all members depend on: the sink, a lock, a schema registry, expired credentials."}, threadDump}
		return f
	})
}
