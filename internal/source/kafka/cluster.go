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

// Sampling says what is done for a group whose past the offsets log cannot show.
type Sampling struct {
	// BetweenCalls has it sampled in the background.
	BetweenCalls bool
	// Folder, if set, is where its samples are saved for later processes.
	Folder string
}

// New accepts any settings. Trouble with them is reported by each call.
func New(settings connection.Settings, sampling Sampling) *Cluster {
	c := &Cluster{pool: client.NewPool(settings), groups: sampler.NewGroups(sampling.Folder)}
	if sampling.BetweenCalls {
		c.sampler = sampler.New(c.pool, c.groups)
	}
	return c
}

// Close ends sampling for good, and closes the connections that no call is using.
func (c *Cluster) Close() {
	if c.sampler != nil {
		c.sampler.Close()
	}
	c.groups.Close()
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
