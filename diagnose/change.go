package diagnose

import (
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/text/words"
)

// An Effect is what a deploy or a scaling step did for the group's throughput.
type Effect string

// The effects.
const (
	Better        Effect = "better"
	NoEffect      Effect = "none"
	Worse         Effect = "worse"
	UnknownEffect Effect = "unknown"
)

// A Change is the last deploy or scaling step. A rate that could not be measured is left out.
type Change struct {
	At            string   `json:"at" jsonschema:"format=date-time"`
	MembersBefore int      `json:"members_before"`
	MembersAfter  int      `json:"members_after"`
	RateBefore    *float64 `json:"records_per_second_before,omitempty"`
	RateAfter     *float64 `json:"records_per_second_after,omitempty"`
	Effect        Effect   `json:"effect" jsonschema:"enum=better,enum=none,enum=worse,enum=unknown"`
}

// change gives the sentences about it too. It is nil where none is known, and in a storm, whose members change all the time.
func (v *Verdict) change() (*Change, string) {
	g, r := v.Group, v.Group.LastRollout()
	if r == nil || g.Storm != nil || v.Finding(scheduled) != nil {
		return nil, ""
	}
	figure := func(rate measure.Rate) *float64 {
		if !rate.Known {
			return nil
		}
		return new(words.Round(rate.Value))
	}
	c := &Change{g.Time(r.From).UTC().Format(time.RFC3339), r.Before.Members, r.After.Members,
		figure(r.Before.Output), figure(r.After.Output), v.effectOf(r)}
	return c, rule.DescribeRollout(g, r) + v.nextAfter(c)
}

// effectOf goes by throughput only where a backlog shows that the group could do no more. Otherwise it is just the input.
func (v *Verdict) effectOf(r *measure.Rollout) Effect {
	before, after := r.Before, r.After
	scaledUp := after.Members > before.Members
	switch rose := after.Output.Exceeds(before.Output); {
	case !before.Output.Known || !after.Output.Known:
	case scaledUp && v.Group.ScalesOut() == measure.No &&
		max(before.Output.Value, after.Output.Value) < measure.ClearlyMore*min(before.Output.Value, after.Output.Value):
		return NoEffect
	case before.Backlog && (rose == measure.Yes || scaledUp && v.Group.ScalesOut() == measure.Yes):
		return Better
	case after.Backlog && rose == measure.No:
		return Worse
	case !before.Backlog && !after.Backlog:
		return NoEffect
	case before.Backlog && after.Backlog && !scaledUp && after.Output.High < measure.ClearlyMore*after.Output.Value:
		return NoEffect
	}
	return UnknownEffect
}

// nextAfter says what to do about a change, with a space before it.
func (v *Verdict) nextAfter(c *Change) string {
	switch next := v.ScaleTo(); {
	case c.Effect == NoEffect && c.MembersAfter > c.MembersBefore && v.Finding("sink-saturated") != nil:
		return " Undo it; the sink is the limit."
	case c.Effect == Worse && len(v.Faults()) > 0:
		return " Undo it."
	case c.Effect == Better && next > c.MembersAfter:
		return " That helped, and is not enough: go on to " + words.Count(next, v.Group.Kind.Live.Member) + "."
	case c.Effect == UnknownEffect && c.RateBefore != nil:
		return " Its effect cannot be told yet."
	}
	return ""
}
