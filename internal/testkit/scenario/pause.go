package scenario

import "time"

// A Pause makes a process run at a fraction of its usual Speed. A Speed of 0 freezes it.
type Pause struct {
	At, Length time.Duration
	Speed      float64 `json:",omitzero"`
}

// End is when the process has its usual speed again.
func (p Pause) End() time.Duration { return p.At + p.Length }

// Pauses are oldest first, and do not overlap. Only the simulator plays them.
type Pauses []Pause

// Lost is how much running time the pauses take away between two times.
func (ps Pauses) Lost(from, to time.Duration) (lost time.Duration) {
	for _, p := range ps {
		lost += time.Duration(float64(max(0, min(to, p.End())-max(from, p.At))) * (1 - p.Speed))
	}
	return lost
}

// Finish is when a job ends that starts at a time, and takes so long at the usual speed.
func (ps Pauses) Finish(start, takes time.Duration) time.Duration {
	for _, p := range ps {
		if start >= p.End() || start+takes < p.At {
			continue
		}
		start, takes = max(start, p.At), takes-max(0, p.At-start)
		done := time.Duration(float64(p.End()-start) * p.Speed)
		if takes < done {
			return start + time.Duration(float64(takes)/p.Speed)
		}
		start, takes = p.End(), takes-done
	}
	return start + takes
}

// Thawed is the first moment, from a time on, at which the process is not frozen.
func (ps Pauses) Thawed(t time.Duration) time.Duration { return ps.Finish(t, 0) }

// Reached is how far a process has got by a time, if it makes up for each pause the moment that it ends.
func (ps Pauses) Reached(t time.Duration) time.Duration {
	for _, p := range ps {
		if p.At <= t && t < p.End() {
			return t - ps.Lost(p.At, t)
		}
	}
	return t
}
