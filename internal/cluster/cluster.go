// Package cluster reads a live Kafka cluster into Observations. It cannot write to one.
package cluster

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"kafkalag/internal/connection"
	"kafkalag/internal/timeline"
)

// rememberedGroups bounds the groups whose samples are kept between calls. An incident involves a few.
const rememberedGroups = 16

// A Cluster is safe for concurrent use. It connects only when asked for something.
type Cluster struct {
	settings  connection.Settings
	recorders *lru.Cache[string, *timeline.Recorder]
}

// New accepts any settings. Trouble with them is reported by each call.
func New(settings connection.Settings) *Cluster {
	recorders, _ := lru.New[string, *timeline.Recorder](rememberedGroups) // it fails only for a size below 1
	return &Cluster{settings: settings, recorders: recorders}
}

func (c *Cluster) recorder(group string) *timeline.Recorder {
	fresh := new(timeline.Recorder)
	c.recorders.ContainsOrAdd(group, fresh)
	if known, found := c.recorders.Get(group); found {
		return known
	}
	return fresh
}
