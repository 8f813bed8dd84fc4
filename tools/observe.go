package tools

import (
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/cluster"
)

const (
	// defaultLookBack holds a dozen cycles of a storm at the default poll interval.
	defaultLookBack = time.Hour
	// extraRounds is how often needs are met: the short watch, then the long one.
	extraRounds = 2
)

// groupArg and windowArg are the arguments that several tools share.
type groupArg struct {
	Group string `json:"group" jsonschema_description:"Consumer group id, as list_groups shows it."`
}

type windowArg struct {
	WindowSeconds *int `json:"window_seconds,omitempty" jsonschema:"minimum=0,maximum=40" jsonschema_description:"Seconds to watch live, 0 to 40. Best left out: it then watches only if it must."`
}

// everything is the scope that the rules read.
var everything = cluster.Scope{LookBack: defaultLookBack, Timeouts: true, Lag: true, Ages: true, InputTimes: (*diagnose.Observation).InputTimes}

// observe reads a group, then fetches what needs asks for and reads it again. A window that the
// caller chose is watched in full and takes the place of any other watch. needs may be nil.
func (box *toolbox) observe(c call, group string, scope cluster.Scope, window windowArg, needs func(*diagnose.Observation) diagnose.Needs) (*diagnose.Observation, error) {
	study, err := box.cluster.Study(c, group, scope)
	if err != nil {
		return nil, err
	}
	defer study.Close()
	o, err := study.Observe(c)
	for round := 0; err == nil && needs != nil && round < extraRounds; round++ {
		need := needs(o)
		if window.WindowSeconds != nil {
			need.Watch = time.Duration(*window.WindowSeconds) * time.Second
		}
		if need.Watch <= o.Watched {
			break
		}
		if err := study.Watch(c, need.Watch, func(done time.Duration) { c.progress(done, need.Watch) }); err != nil {
			return nil, err
		}
		o, err = study.Observe(c)
	}
	return o, err
}

// skipped is never nil, so that a result always shows the list.
func skipped(gaps []diagnose.Gap) []diagnose.Gap {
	return append([]diagnose.Gap{}, gaps...)
}

// leftOut says how many rows a result omits, and how to get them.
type leftOut struct {
	Rows int    `json:"rows"`
	How  string `json:"how"`
}

func leaveOut(rows int, how string) *leftOut {
	if rows <= 0 {
		return nil
	}
	return &leftOut{rows, how}
}

func wholeSeconds(d time.Duration) int64 { return int64(d.Round(time.Second) / time.Second) }
