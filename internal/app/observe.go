package app

import (
	"time"

	"kafkalag/diagnose/model"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
)

const (
	// defaultLookBack holds a dozen cycles of a rebalance storm at the default poll interval.
	defaultLookBack = time.Hour
	// watches is how often a need to watch is met: the short watch, then the long one.
	watches = 2
	// lookupRounds is well above what an analysis asks for. It ends one that would never stop.
	lookupRounds = 8
)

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

// An Inquiry says what to read of a group. Its functions, which may be nil, ask the analysis which costly evidence is worth fetching.
type Inquiry struct {
	kafka.Scope
	// Lookups gives the past log end offsets that are wanted in each round, from 0 on, until it is empty.
	Lookups func(t *model.Timeline, round int) []observation.Lookup
	Needs   func(Call, *model.Timeline) (observation.Needs, error)
	// Window, if set, is watched in full and takes the place of any other watch.
	Window *time.Duration
}

// ForDiagnosis reads all that the rules use.
func ForDiagnosis() Inquiry {
	return Inquiry{
		Scope:   kafka.Scope{LookBack: defaultLookBack, Timeouts: true, Lag: true, Ages: true, DeadLetters: true},
		Lookups: (*model.Timeline).Lookups,
		Needs:   diagnosisNeeds,
	}
}

func diagnosisNeeds(c Call, t *model.Timeline) (observation.Needs, error) {
	d, err := rule.DiagnoseUntil(c, t, c.Audience)
	return d.Needs, err
}

// Observe is the outer loop. It reads a group, watches it and reads it again while the analysis needs that,
// and last fetches the details that are still needed. It builds a timeline only when the observation has changed.
func Observe(c Call, cluster *kafka.Cluster, group string, q Inquiry) (*model.Timeline, error) {
	session, err := cluster.Open(c, group, q.Scope)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for round := 0; ; round++ {
		t, err := q.read(c, session)
		if err != nil || q.Needs == nil || t.Past || session.Lost() {
			return t, err
		}
		needs, err := q.Needs(c, t)
		if err != nil {
			return nil, err
		}
		if q.Window != nil {
			needs.Watch = *q.Window
		}
		if needs.Watch <= t.Watched || round == watches {
			if session.AddDetails(c, t.Observation, needs) {
				t = model.New(t.Observation)
			}
			return t, c.Err()
		}
		if err := session.Watch(c, needs.Watch, c.Progress); err != nil {
			return nil, err
		}
	}
}

func (q Inquiry) read(c Call, session *kafka.Session) (*model.Timeline, error) {
	o, err := session.Observe(c)
	if err != nil {
		return nil, err
	}
	t := model.New(o)
	for round := 0; q.Lookups != nil && round < lookupRounds && session.AddPastEnds(c, q.Lookups(t, round)); round++ {
		t = model.New(o)
	}
	return t, c.Err()
}
