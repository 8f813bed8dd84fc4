package pools

import (
	"slices"
	"time"

	"kafkalag/internal/observation"
)

// Logged adds the pool for which a log shows wait after wait to time out, unless dumps or metrics have shown it.
func Logged(waits []observation.SinkWait, logs *observation.Logs) []observation.SinkWait {
	const repeated, recent = 3, 5 * time.Minute
	count := 0
	for _, e := range observation.ValueOf(logs).Events {
		if e.Kind != observation.LogPoolExhausted || !e.At.IsZero() && logs.ClientsEnd.Sub(e.At) > recent {
			continue
		}
		if count++; count == repeated && !slices.ContainsFunc(waits, func(w observation.SinkWait) bool { return w.Name == e.Pool }) {
			setting := named(e.Pool).sizedBy(e.Framework == observation.Spring)
			waits = append(waits, observation.SinkWait{Kind: observation.WaitPool, Name: e.Pool, Setting: setting, Waiting: 1})
		}
	}
	return waits
}
