package kafka

import (
	"context"
	"errors"
	"maps"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/source/offsetslog"
)

// A client is one call's use of the link, with the metadata that it has read. Requests may overlap, except those that read metadata: they take a fork.
type client struct {
	*lease
	pool   *pool
	topics map[string]topicInfo
	// configs holds the settings of the topics that were last measured.
	configs map[string]settings
	// admitted is the room that the call has in the queue.
	admitted int64
}

// connect opens nothing yet. The caller must close the client.
func (p *pool) connect() (*client, error) {
	l, err := p.take()
	if err != nil {
		return nil, err
	}
	return &client{lease: l, pool: p, topics: map[string]topicInfo{}}, nil
}

// connect is for a call, which gives a broker that was silent another chance.
func (c *Cluster) connect() (*client, error) {
	client, err := c.pool.connect()
	if err == nil {
		client.silence.forgive()
	}
	return client, err
}

func (c *client) close() {
	c.pool.queue.Release(c.admitted)
	c.pool.giveBack(c.lease)
}

// fork is for a step that runs beside others. It is not closed.
func (c *client) fork() *client { return &client{lease: c.lease, topics: maps.Clone(c.topics)} }

// greet makes the first request. Its error says why the cluster cannot be reached, at the first address or at those that it advertises.
func (c *client) greet(ctx context.Context) error {
	kept := c.reached.Load()
	err := c.readTopics(ctx, []string{offsetslog.Topic})
	if err != nil {
		err = c.route.Explain(err)
	} else {
		err = c.reach(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	if c.pool.discard(c.lease); !kept {
		return err
	}
	// Connections that once worked may have ended unseen, with a tunnel or a VPN.
	fresh, err := c.pool.take()
	if err != nil {
		return err
	}
	c.pool.giveBack(c.lease)
	c.lease = fresh
	return c.greet(ctx)
}

// A reply is one broker's answer to its share of a request.
type reply[Req kmsg.Request, Resp kmsg.Response] struct {
	broker kgo.BrokerMetadata
	req    Req
	resp   Resp
	err    error
}

// scatter sends each broker its share of req, so that one that fails costs only that share.
func scatter[Resp kmsg.Response, Req kmsg.Request](ctx context.Context, c *client, req Req) []reply[Req, Resp] {
	var replies []reply[Req, Resp]
	shards := c.kafka.RequestSharded(ctx, req)
	for i, tries := 0, 0; i < len(shards); i++ {
		shard := shards[i]
		// The library asks one broker who the coordinator is, and gives up if that one is down.
		if shard.Meta.NodeID < 0 && errors.As(shard.Err, new(*net.OpError)) && tries < retries {
			shards, tries = append(shards, c.kafka.RequestSharded(ctx, shard.Req)...), tries+1
			continue
		}
		r := reply[Req, Resp]{broker: shard.Meta, err: shard.Err}
		r.req, _ = shard.Req.(Req)
		r.resp, _ = shard.Resp.(Resp)
		replies = append(replies, r)
	}
	return replies
}

// now is to the millisecond, as Kafka's timestamps are.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// sleep ends early with ctx, which the next request then reports.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
