package diagnose_test

import (
	"fmt"
	"slices"
	"testing"

	"kafkalag/diagnose"
)

// multiplied gives a group with so many copies of each member and its partitions.
func multiplied(name string, copies int) *diagnose.Observation {
	all := observation(name)
	step := int32(len(all.Partitions))
	for i := int32(1); i < int32(copies); i++ {
		o := observation(name)
		shift := func(m *diagnose.Member) {
			m.ID += fmt.Sprint(i)
			for _, a := range m.Assigned {
				for j := range a.Partitions {
					a.Partitions[j] += i * step
				}
			}
		}
		for j := range o.Partitions {
			o.Partitions[j].Index += i * step
		}
		for j := range o.Group.Members {
			shift(&o.Group.Members[j])
		}
		for j := range o.History.Stays {
			shift(&o.History.Stays[j].Member)
		}
		all.Partitions, all.Group.Members = append(all.Partitions, o.Partitions...), append(all.Group.Members, o.Group.Members...)
		all.History.Stays = append(all.History.Stays, o.History.Stays...)
	}
	return all
}

var largeIncidents = []string{"too-few-consumers", "slow-member-in-turns", "one-member-hung", "poison-that-crashes", "storm-that-never-committed"}

func TestFiftyTimesTheSizeChangesNoCause(t *testing.T) {
	for _, name := range largeIncidents {
		o := multiplied(name+".full", 50)
		if err := recordings()[name+".full"].Truth.Right(verdict(o)); err != nil {
			t.Errorf("%s: %v: %s", name, err, outline(o))
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	for _, name := range largeIncidents {
		o := multiplied(name+".full", 1000)
		b.Run(fmt.Sprint(name, "/", len(o.Partitions)), func(b *testing.B) {
			for b.Loop() {
				diagnose.Diagnose(o)
			}
		})
	}
}

// A very large group has its logs looked up at fewer times, and one in a listing has fewer partitions dated.
func TestThinnerEvidenceNamesNoWrongCause(t *testing.T) {
	for _, name := range names() {
		o, copied := observation(name), observation(name)
		fine := o.InputTimes()
		for i := 0; len(copied.Partitions) > 0 && len(copied.Partitions) < 3000; i++ {
			copied.Partitions = append(copied.Partitions, diagnose.Partition{PartitionID: diagnose.PartitionID{Topic: "unread", Index: int32(i)}})
		}
		coarse := copied.InputTimes()
		if len(o.Partitions) > 0 && len(coarse) >= len(fine) {
			t.Fatalf("%s: a large group should ask for fewer times than %d", name, len(fine))
		}
		worst := o.Lag().Partitions
		for i := range o.Partitions {
			p := &o.Partitions[i]
			p.DatedEnds = slices.DeleteFunc(p.DatedEnds, func(m diagnose.Mark) bool { return !slices.ContainsFunc(coarse, m.At.Equal) })
			if slices.IndexFunc(worst, func(row diagnose.PartitionLag) bool { return row.PartitionID == p.PartitionID }) >= 3 {
				p.FirstUnread = nil
			}
		}
		r, v := recordings()[name], verdict(o)
		if err := r.Truth.Right(v); r.FullRights && err != nil && v.Status != diagnose.StatusUnknown {
			t.Errorf("%s: %v: %s", name, err, outline(o))
		}
	}
}
