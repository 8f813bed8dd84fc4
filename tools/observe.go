package tools

import (
	"time"

	"kafkalag/internal/analysis/model"
	"kafkalag/internal/source/prometheus"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka"
)

// defaultLookBack holds a dozen cycles of a storm at the default poll interval.
const defaultLookBack = time.Hour

// A diagnosis looks in Prometheus for the start of a backlog: within a shift, and then as far as Kafka's default retention.
const shiftLookBack, longLookBack = 8 * time.Hour, 7 * 24 * time.Hour

// groupArg and windowArg are the arguments that several tools share.
type groupArg struct {
	Group string `json:"group" jsonschema_description:"Consumer group id, as list_groups shows it."`
}

type windowArg struct {
	WindowSeconds *int `json:"window_seconds,omitempty" jsonschema:"minimum=0,maximum=40" jsonschema_description:"Seconds to watch live, 0 to 40. Best left out: it then watches only if it must."`
}

// everything is the scope that the rules read.
var everything = kafka.Everything(defaultLookBack)

// observe reads a group, and fetches what needs asks for. needs may be nil.
func (box *toolbox) observe(c call, group string, scope kafka.Scope, window windowArg, needs func(*observation.Observation) observation.Needs) (*observation.Observation, error) {
	return box.cluster.Observe(c, group, scope, kafka.Inquiry{Needs: needs, Window: window.duration(), Progress: c.progress})
}

// observeForDiagnosis adds the long history, up to the moment observed. at is zero for the present.
// Prometheus is asked only once the cluster has answered, and so never under --offline.
func (box *toolbox) observeForDiagnosis(c call, group string, window windowArg, at time.Time) (*observation.Observation, error) {
	o, err := box.cluster.Observe(c, group, everything, kafka.Inquiry{Needs: diagnosisNeeds, Window: window.duration(), At: at, Progress: c.progress})
	if err == nil {
		box.addArchive(c, o, shiftLookBack, longLookBack)
	}
	return o, err
}

func (box *toolbox) addArchive(c call, o *observation.Observation, lookBacks ...time.Duration) {
	if box.prometheus.URL != "" {
		t := model.New(o)
		box.prometheus.AddArchive(c, o, prometheus.Query{LookBacks: lookBacks, Stale: t.Profile().Stale, BacklogStart: t.BacklogStart})
	}
}

func (w windowArg) duration() *time.Duration {
	if w.WindowSeconds == nil {
		return nil
	}
	return new(time.Duration(*w.WindowSeconds) * time.Second)
}

// skipped is never nil, so that a result always shows the list.
func skipped(gaps []observation.Gap) []observation.Gap {
	return append([]observation.Gap{}, gaps...)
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
