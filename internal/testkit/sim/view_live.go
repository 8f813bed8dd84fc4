package sim

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/offsetslog"
)

// These repeat the product's own settings.
const (
	lookBack       = time.Hour
	sampledFor     = 12 * time.Minute
	sampleInterval = 2 * time.Second
	// A watch looks at the members often, and reads the offsets at every fourth look.
	lookInterval, looksPerSample = 250 * time.Millisecond, 4
	retention                    = 7 * 24 * time.Hour
)

// An observer is the product's connection to a run.
type observer struct {
	*Run
	fullACLs bool
	// asked is when the present call began.
	asked, now time.Duration
	recorder   history.Recorder
	commits    *playback
	// described is the group of the latest roster, which seldom changes between looks.
	described observation.Group
	roster    *roster
	sample    []observation.Partition
	latest    *observation.Observation
}

// connect gives a reader that has seen what the view has before the question.
func (r *Run) connect(view View) *observer {
	v := &observer{Run: r, fullACLs: view == OffsetsLog, commits: r.playback()}
	if view == Sampled {
		v.sampleSince(max(sampleInterval, r.Scenario.Age-sampledFor))
	}
	v.asked, v.now = r.Scenario.Age, r.Scenario.Age
	return v
}

func (v *observer) Lost() bool { return false }

func (v *observer) sampleSince(from time.Duration) {
	v.recorder.Expect(sampleInterval)
	pauses := v.Scenario.ObserverPauses
	for v.now = pauses.Thawed(from); v.now < v.Scenario.Age; v.now = pauses.Finish(v.now, sampleInterval) {
		if outage := v.Scenario.Operators.Outage; outage == nil || v.now < outage.At || v.now >= outage.At+outage.Length {
			v.recorder.Members(clock(v.now), v.describe())
			v.recorder.Offsets(clock(v.now), v.readOffsets())
		}
	}
}

func (v *observer) Watch(_ context.Context, total time.Duration) error {
	end := v.asked + min(total, longestWatch)
	for look := 1; v.now+lookInterval < end; look++ {
		v.now += lookInterval
		if v.recorder.Members(clock(v.now), v.describe()); look%looksPerSample == 0 {
			v.recorder.Offsets(clock(v.now), v.readOffsets())
		}
	}
	v.now = end
	return nil
}

// readOffsets gives every partition as it is now. The next call overwrites them.
func (v *observer) readOffsets() []observation.Partition {
	if v.sample == nil {
		v.sample = make([]observation.Partition, len(v.partitions))
		for i, p := range v.partitions {
			v.sample[i] = observation.Partition{PartitionID: p.PartitionID, Log: &observation.Log{}}
		}
	}
	commits := v.commits.commitsAt(v.now)
	for i, p := range v.partitions {
		if commits[i] != noCommit {
			v.sample[i].Committed = &commits[i]
		}
		v.sample[i].Log.End = p.end(v.now)
	}
	return v.sample
}

func (v *observer) Observe(context.Context) (*observation.Observation, error) {
	o := &observation.Observation{At: clock(v.now), Group: v.describe(), Watched: v.now - v.asked}
	v.recorder.Members(o.At, o.Group)
	watched, assignor := v.recorder.History(o.At.Add(-lookBack))
	o.History, o.Group.Assignor = watched, cmp.Or(o.Group.Assignor, assignor)
	var log *offsetslog.Log
	if v.fullACLs {
		log = v.readOffsetsLog(v.now)
		v.addLoggedHistory(o, log)
	} else {
		addGap(o, observation.PartHistory, "Read on the topic "+offsetslog.Topic)
	}
	v.addPartitions(o)
	v.recorder.Offsets(o.At, o.Partitions)
	for i := range o.Partitions {
		p := &o.Partitions[i]
		if p.Commits, p.SeenEnds = v.recorder.Marks(p.PartitionID, o.At.Add(-lookBack), o.At); log != nil {
			addLoggedCommits(o, p, log)
		}
	}
	v.dateFirstUnread(o)
	v.latest = o
	return o, nil
}

// addPartitions adds the topics that the group has committed on or was seen to subscribe to.
func (v *observer) addPartitions(o *observation.Observation) {
	commits, known := v.commits.commitsAt(v.now), map[string]bool{}
	for i, p := range v.partitions {
		known[p.Topic] = known[p.Topic] || commits[i] != noCommit
	}
	for _, stay := range o.History.Stays {
		for _, topic := range stay.Member.Topics {
			known[topic] = true
		}
	}
	for i, p := range v.partitions {
		if !known[p.Topic] {
			continue
		}
		part := observation.Partition{PartitionID: p.PartitionID, Log: &observation.Log{LastStable: p.lastStable(v.now), End: p.end(v.now)}}
		if commits[i] != noCommit {
			part.Committed = new(commits[i])
		}
		if o.Partitions = append(o.Partitions, part); p.Index == 0 && v.fullACLs {
			o.Topics = append(o.Topics, observation.Topic{Name: p.Topic, Retention: retention})
		}
	}
	slices.SortFunc(o.Partitions, func(a, b observation.Partition) int { return a.Compare(b.PartitionID) })
	if len(o.Partitions) == 0 {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartLag, Reason: "The group shows no commit and no subscription, so its topics are unknown."})
	} else if !v.fullACLs {
		addGap(o, observation.PartTopicSettings, "DescribeConfigs on the topic")
	}
}

func (v *observer) addLoggedHistory(o *observation.Observation, log *offsetslog.Log) {
	if log == nil {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartHistory, Reason: offsetslog.ErrNoTrace.Error()})
		return
	}
	past, states := log.Past(o.At, offsetslog.Names{Topics: v.topicNames()}), o.History.States
	o.History, o.Group.Assignor = past.History, cmp.Or(o.Group.Assignor, past.Assignor)
	o.History.States = states
	o.OffsetsPartition = &observation.Replication{HasLeader: true, Replicas: 1, InSync: 1, MinInSync: 1}
	if o.Group.Type == observation.Classic {
		o.Group.Epoch = past.Generation
	}
	recorded := map[string]bool{}
	for i := range o.History.Stays {
		m := &o.History.Stays[i].Member
		m.SessionTimeout, recorded[m.ID] = v.Scenario.Group.SessionTimeout, true
	}
	o.Group.Members = slices.Clone(o.Group.Members)
	for i := range o.Group.Members {
		if m := &o.Group.Members[i]; recorded[m.ID] {
			m.SessionTimeout, m.RebalanceTimeout = v.Scenario.Group.SessionTimeout, v.Scenario.Group.PollInterval
		} else if !o.Lacks(observation.PartTimeouts) {
			o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartTimeouts, Reason: "A member's timeouts are recorded only once it has completed a rebalance."})
		}
	}
	if !o.History.Whole && o.At.Sub(o.History.From) < lookBack {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartHistory, Reason: "The offsets log is compacted."})
	}
}

func addLoggedCommits(o *observation.Observation, p *observation.Partition, log *offsetslog.Log) {
	if p.Commits = log.Commits(p.PartitionID, o.History.From); len(p.Commits) == 0 && p.Committed != nil {
		p.Commits = []observation.Commit{{Mark: observation.Mark{At: o.History.From, Offset: *p.Committed}, Standing: true}}
	}
}

func addGap(o *observation.Observation, part observation.Part, acl string) {
	if !o.Lacks(part) {
		o.Gaps = append(o.Gaps, observation.Gap{Part: part, Reason: "AUTHORIZATION_FAILED.", Remedy: "Grant this user " + acl + "."})
	}
}
