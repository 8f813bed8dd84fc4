package logs

import "time"

// A cutoff leaves out what was logged after a past moment. The zero one leaves out nothing.
type cutoff struct{ moment, now time.Time }

// StopAt leaves out the lines after a moment, unless it is zero, and those with no time. Call it before the first line.
func (r *Reader) StopAt(moment, now time.Time) {
	if !moment.IsZero() {
		r.cutoff = cutoff{moment, now}
	}
}

// surelyAfter judges a line as it is read, before its zone is known, so that later events do not push out the earlier ones.
func (c cutoff) surelyAfter(at time.Time, kind clock) bool {
	switch {
	case c.moment.IsZero() || kind == timeOfDay:
		return false
	case kind == noClock:
		return true
	case kind == zonedTime:
		return c.after(at)
	}
	_, east := c.now.Local().Zone()
	return c.after(at.Add(-time.Duration(max(0, east)) * time.Second))
}

func (c cutoff) after(at time.Time) bool { return !c.moment.IsZero() && at.After(c.moment) }

func (c cutoff) limit(at time.Time) time.Time {
	if c.after(at) {
		return c.moment
	}
	return at
}
