package app

import (
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/source/kafka"
)

// defaultLookBack holds a dozen cycles of a rebalance storm at the default poll interval.
const defaultLookBack = time.Hour

// GroupArg is the argument of every job on one live group.
type GroupArg struct {
	Group string `arg:"group,required" value:"GROUP" help:"Consumer group id."`
}

// WindowArg is the argument of the jobs that may watch. Its bound is defaultLookBack: what a longer watch saw first would not be analysed.
type WindowArg struct {
	WindowSeconds *int `arg:"window_seconds" min:"0" max:"3600" value:"SECONDS" help:"Watch the group live for this many seconds. Best left out: it then watches only as long as needed."`
}

func (w WindowArg) window() *time.Duration {
	if w.WindowSeconds == nil {
		return nil
	}
	return new(time.Duration(*w.WindowSeconds) * time.Second)
}

// An Inquiry says what to read of a group at first, and how to decide on the rest.
type Inquiry struct {
	kafka.Scope
	diagnose.Plan
}

// ForDiagnosis reads all that the rules use.
func ForDiagnosis() Inquiry {
	return Inquiry{Scope: kafka.Scope{LookBack: defaultLookBack, Timeouts: true, Lag: true, Ages: true, DeadLetters: true}}
}

// Observe reads a live group.
func Observe(c Call, cluster *kafka.Cluster, group string, q Inquiry) (*diagnose.Verdict, error) {
	session, err := cluster.Open(c, group, q.Scope)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	session.Progress = c.Progress
	return q.Read(c, session, c.Audience)
}
