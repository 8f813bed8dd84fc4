// Package connect reads the status of Kafka Connect's sink connectors. It never asks for a config, which holds secrets.
package connect

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/dump"
)

type state struct {
	ID           int
	State, Trace string
	Worker       string `json:"worker_id"`
}

type status struct {
	Name, Type string
	Connector  state
	Tasks      []state
}

// Decode reads the answer of /connectors/NAME/status or of /connectors?expand=status. It is false for other JSON.
func Decode(document []byte) (sinks []observation.Connector, found bool) {
	var one status
	var all map[string]struct{ Status status }
	if json.Unmarshal(document, &one) == nil && one.Connector.State != "" {
		all = map[string]struct{ Status status }{"": {one}}
	} else if json.Unmarshal(document, &all) != nil {
		return nil, false
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		s := all[name].Status
		if s.Name == "" || s.Connector.State == "" {
			continue
		}
		if found = true; s.Type == "source" {
			continue // it has no group
		}
		c := observation.Connector{Name: s.Name, State: s.Connector.State, Failure: s.Connector.failure()}
		for _, task := range s.Tasks {
			c.Tasks = append(c.Tasks, observation.Task{ID: task.ID, State: task.State, Worker: task.Worker, Failure: task.failure()})
		}
		sinks = append(sinks, c)
	}
	return sinks, found
}

func (s state) failure() (f observation.Failure) {
	for line := range strings.Lines(s.Trace) {
		dump.ReadTrace(&f, line)
	}
	return f
}
