package sim

import "time"

// A tally is what really happened up to the question, by which a scenario's truth is checked.
type tally struct {
	// failures are the times of each slot's poll timeouts, crashes and kills.
	failures map[int][]time.Duration
	// longestBatch is of the detailed part of the run, as are the times at which riskyBatches began.
	longestBatch time.Duration
	riskyBatches []time.Duration
	jumps        []jump
	// positions are how far each partition had been read at the question, and slots who was meant to read it.
	positions []int64
	slots     []int
	// uncommitted is true where a partition with records had no commit.
	uncommitted bool
}

// A jump is a reset or a seek on one partition.
type jump struct {
	at        time.Duration
	partition int
	from, to  int64
	// first is true where the partition had no commit yet, so that nothing shows where its reading began.
	first bool
}

// riskyShare of the poll interval is what poll-interval-risk warns of.
const riskyShare = 0.8

func (w *world) noteFailure(slot int) {
	if w.tally.failures == nil {
		w.tally.failures = map[int][]time.Duration{}
	}
	if w.now <= w.Scenario.Age {
		w.tally.failures[slot] = append(w.tally.failures[slot], w.now)
	}
}

func (w *world) noteBatch(d time.Duration) {
	if w.now+d < w.detailFrom || d == never {
		return
	}
	w.tally.longestBatch = max(w.tally.longestBatch, d)
	if w.now+d <= w.Scenario.Age && d >= times(w.Scenario.Group.PollInterval, riskyShare) {
		w.tally.riskyBatches = append(w.tally.riskyBatches, w.now)
	}
}

func (w *world) noteJump(p *partition, from, to int64) {
	w.tally.jumps = append(w.tally.jumps, jump{w.now, p.number, from, to, p.committed == noCommit})
}

func (w *world) takeStock() {
	t := &w.tally
	for _, p := range w.partitions {
		slot := 0
		if p.target != nil {
			slot = p.target.slot
		}
		t.positions, t.slots = append(t.positions, max(0, p.committed)), append(t.slots, slot)
		t.uncommitted = t.uncommitted || p.committed == noCommit && p.end(w.now) > 0
	}
	for _, s := range w.slots {
		if s.running() && s.consumer.member != nil {
			for _, cl := range s.consumer.claims {
				t.positions[cl.number] = cl.position
			}
		}
	}
}
