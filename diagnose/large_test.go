package diagnose_test

import (
	"fmt"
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
