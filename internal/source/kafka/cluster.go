// Package kafka reads a live Kafka cluster into Observations. It cannot write to one.
//
// A Session observes one group and a Survey many. They decide what to read and join it with the group's history.
// Package reader fills in the observations, sampler reads groups between calls, and only client talks to the brokers.
package kafka

import (
	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/reader"
	"kafkalag/internal/source/kafka/sampler"
)

type partitionID = observation.PartitionID

// A Cluster is safe for concurrent use. It connects only when asked for something, and keeps the connections until they are idle.
type Cluster struct {
	pool   *client.Pool
	groups sampler.Groups
	// sampler is nil where nothing is read between calls.
	sampler *sampler.Sampler
}

// New accepts any settings. Trouble with them is reported by each call.
func New(settings connection.Settings) *Cluster {
	return &Cluster{pool: client.NewPool(settings), groups: sampler.NewGroups()}
}

// NewSampling is New for a server. Where the offsets log cannot show a group's past, the group is sampled between calls.
func NewSampling(settings connection.Settings) *Cluster {
	c := New(settings)
	c.sampler = sampler.New(c.pool, c.groups)
	return c
}

// Close ends sampling for good, and closes the connections that no call is using.
func (c *Cluster) Close() {
	if c.sampler != nil {
		c.sampler.Close()
	}
	c.pool.Close()
}

// A call is what one Session or Survey reads the cluster through.
type call struct {
	client *client.Client
	reader *reader.Reader
}

// connect begins a call, which tries again the brokers that timed out in earlier ones. The caller must close its client.
func (c *Cluster) connect() (call, error) {
	own, err := c.pool.Connect()
	if err != nil {
		return call{}, err
	}
	own.ClearTimeouts()
	return call{own, reader.New(own)}, nil
}
