package measure

import (
	"kafkalag/diagnose/timeline"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

// A Restore is a thread of Kafka Streams that commits nothing on some partitions, and has or may have state to load for them.
type Restore struct {
	*Flow
	// Held are those partitions, and StillFor how long their commits are known not to have moved while it owned them.
	Held     []*Partition
	StillFor float64
	// Reported is true where the thread itself says that it restores. Otherwise its state was not on its disk when it got the tasks.
	Reported bool
	// Assigned is when it got them, or Never where that was not seen.
	Assigned float64
	// Done and Left count changelog offsets. Unless it is Reported, Left is what there was at first, or zero where that is not known.
	Done, Left int64
}

const (
	// StreamsCommitInterval is a little over commit.interval.ms. A task that runs has committed by then.
	StreamsCommitInterval = 35.0
	// smallState is acceptable.recovery.lag: Streams takes a task with so little to restore for one that is caught up.
	smallState = 10_000
	// slowestRestore, in records a second, is far below what any disk and network do. A longer silence is no restore.
	slowestRestore = 100
)

// Shown reports whether a restore explains the silence, and has lasted longer than the time between two commits.
func (r Restore) Shown() bool {
	return r.StillFor >= StreamsCommitInterval && (r.Reported || r.Left > 0 && r.Assigned != Never)
}

// TimeLeft assumes that the restore began with empty stores when the thread got its tasks. It is zero where it is not known.
func (r Restore) TimeLeft() float64 {
	// A task that has finished is no longer reported, so the time that it took would count against the others.
	if r.Done == 0 || r.Assigned == Never || len(r.Held) < len(r.Partitions) || LastMove(r.Held) > r.Assigned+clockSlack {
		return 0
	}
	return -r.Assigned * float64(r.Left) / float64(r.Done)
}

func restoresOf(g *Group) (restores []Restore) {
	if g.Kind.ID != observation.KafkaStreams {
		return nil
	}
	assigned := map[string]float64{}
	for _, l := range list.Filter(g.line.Lifetimes, func(l timeline.Lifetime) bool { return !l.Gone }) {
		assigned[l.Member.ID] = l.LastAssigned
	}
	for _, a := range list.Filter(g.Working, func(a *Assignment) bool { return a.Owner != nil }) {
		r, thread := Restore{Flow: a.Flow, Assigned: Never}, observation.ValueOf(a.Owner.Streams)
		if at, seen := assigned[a.Owner.ID]; seen {
			r.Assigned = at
		}
		if r.addReport(g.Topology, thread.Restoring) || r.addChangelogs(g.Details.Changelogs, thread.LocalState) {
			restores = append(restores, r)
		}
	}
	return restores
}

// since is when the thread got its tasks, or when the history begins if that is later.
func (r *Restore) since() float64 { return max(r.Assigned, r.g.Known.From) }

func (r *Restore) hold(parts []*Partition) {
	r.Held, r.StillFor = parts, min(LongestWait(parts), -max(r.since(), LastMove(parts)))
}

// addReport is false unless a task that restores reads one of the partitions.
func (r *Restore) addReport(topology observation.Topology, tasks []observation.TaskOffset) bool {
	// A task that has committed since the report was made is running.
	const reportInterval = 60.0
	still := func(p *Partition) bool { return p.Waits && p.LastMove <= max(r.since()+clockSlack, -reportInterval) }
	var held []*Partition
	for _, task := range tasks {
		inputs := r.g.PartitionsOf(observation.Member{Assigned: topology.Partitions(task.Subtopology, []int32{task.Partition})})
		if inputs = list.Filter(inputs, still); len(inputs) > 0 {
			held, r.Done, r.Left = append(held, inputs...), r.Done+task.Offset, r.Left+task.End-task.Offset
		}
	}
	if r.Reported = len(held) > 0; r.Reported {
		r.hold(held)
	}
	return r.Reported
}

// addChangelogs is false where there was too little to restore for so long a silence, or the thread has processed records since.
func (r *Restore) addChangelogs(changelogs []observation.Changelog, local []observation.TaskOffset) bool {
	if r.hold(Waiting(r.Partitions)); len(r.Held) == 0 || LastMove(r.Partitions) > r.since()+clockSlack {
		return false
	}
	// A task's changelogs have the partition number of its input.
	counted := map[int32]bool{}
	for _, p := range r.Held {
		tasks := list.Filter(local, func(t observation.TaskOffset) bool { return t.Partition == p.Index })
		if counted[p.Index] || list.Any(tasks, func(t observation.TaskOffset) bool { return t.Running }) {
			continue
		}
		logs := list.Filter(changelogs, func(c observation.Changelog) bool { return c.Index == p.Index })
		ends := list.Sum(logs, func(c observation.Changelog) int64 { return c.End })
		had := max(list.Sum(logs, func(c observation.Changelog) int64 { return c.Start }),
			list.Sum(tasks, func(t observation.TaskOffset) int64 { return t.Offset }))
		r.Left, counted[p.Index] = r.Left+max(0, ends-had), true
	}
	if len(changelogs) == 0 {
		return len(counted) > 0 // they may not have been read
	}
	return r.Left >= smallState && r.StillFor <= float64(r.Left)/slowestRestore
}
