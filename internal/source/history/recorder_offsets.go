package history

import (
	"time"

	"kafkalag/internal/observation"
)

const (
	// keptCommits and keptEnds come to 360 kB, which a group's partitions share.
	keptCommits, keptEnds = 12_000, 3000
	// The fewest still show a cadence or a rate. The most show an hour in steps of under a minute.
	fewestCommits, mostCommits = 8, 500
	fewestEnds, mostEnds       = 4, 200
	// overtaking is how long a reading may take to be recorded, during which a concurrent one can record a later offset.
	overtaking = 5 * time.Second
)

// offsets is what was sampled of one partition.
type offsets struct {
	commits, ends series
	// read is when the commit was last read, in milliseconds.
	read int64
	// deletion is set where the group was deleted with a commit on the partition.
	deletion *observation.Deletion
}

// Offsets records the commits of all the group's partitions, and the ends of those whose log was read.
func (r *Recorder) Offsets(at time.Time, parts []observation.Partition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !at.After(r.lastOffset) {
		return
	}
	if r.offsets == nil {
		r.offsets = map[observation.PartitionID]*offsets{}
	}
	width := max(1, len(parts), len(r.offsets))
	commits, ends := min(max(keptCommits/width, fewestCommits), mostCommits), min(max(keptEnds/width, fewestEnds), mostEnds)
	for _, p := range parts {
		o := r.offsets[p.PartitionID]
		if o == nil {
			o = new(offsets)
			r.offsets[p.PartitionID] = o
		}
		if p.Log != nil {
			o.addEnd(mark{at: at.UnixMilli(), offset: p.Log.End}, ends)
		}
		if p.Committed != nil {
			o.addCommit(r.commitAt(at, *p.Committed, o), commits)
		}
	}
	if since := at.Sub(r.lastOffset); !r.isPause(since) && !r.lastOffset.Before(r.unbroken) {
		r.resolution = max(r.resolution, since)
	}
	r.lastOffset = at
}

// commitAt says how closely the samples date a commit that is first seen now.
func (r *Recorder) commitAt(at time.Time, offset int64, o *offsets) mark {
	m := mark{at: at.UnixMilli(), offset: offset, standing: true}
	previous := r.lastOffset // when the partition was last seen to have no commit
	if o.read != 0 {
		previous = time.UnixMilli(o.read)
	}
	if !previous.IsZero() {
		m.within, m.standing = millis(m.at-previous.UnixMilli()), r.isPause(at.Sub(previous))
	}
	return m
}

func (o *offsets) addCommit(m mark, limit int) {
	n := len(o.commits)
	if n > 1 && o.commits[n-2].offset <= m.offset && m.overtakenBy(o.commits[n-1]) {
		return // if it is a rewind after all, a later sample will show it
	}
	if n == 0 || o.commits[n-1].offset != m.offset {
		o.commits = o.commits.add(m, limit, notableSteps)
	}
	o.read = m.at
}

func (o *offsets) addEnd(m mark, limit int) {
	if n := len(o.ends); n > 0 && m.offset < o.ends[n-1].offset {
		if m.overtakenBy(o.ends[n-1]) {
			return
		}
		*o = offsets{} // the topic was recreated
	}
	o.ends = o.ends.add(m, limit, noSteps)
}

// overtakenBy reports whether m may have been read before last, although it is recorded after it.
func (m mark) overtakenBy(last mark) bool {
	return m.offset < last.offset && m.at-last.at < overtaking.Milliseconds()
}

// Marks gives the commits and the ends of a partition that were seen from one time until another, and the last commit before.
func (r *Recorder) Marks(id observation.PartitionID, from, until time.Time) (commits []observation.Commit, ends []observation.Mark) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.offsets[id]
	if o == nil {
		return nil, nil
	}
	for _, m := range o.commits {
		c := m.commit()
		if c.At.Before(from) {
			commits = commits[:0]
		}
		if !c.At.After(until) {
			commits = append(commits, c)
		}
	}
	for _, m := range o.ends {
		if end := m.commit().Mark; !end.At.Before(from) && end.At.Before(until) {
			ends = append(ends, end)
		}
	}
	return commits, ends
}

// GroupDeleted records that the group was found to be gone, and its commits with it.
func (r *Recorder) GroupDeleted(at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range r.offsets {
		if n := len(o.commits); n > 0 {
			o.deletion, o.commits = &observation.Deletion{At: at, Offset: new(o.commits[n-1].offset)}, nil
		}
	}
}

// Deletion is nil unless a partition's commit was deleted by a time.
func (r *Recorder) Deletion(id observation.PartitionID, by time.Time) *observation.Deletion {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.offsets[id]; o != nil && o.deletion != nil && !o.deletion.At.After(by) {
		return o.deletion
	}
	return nil
}
