// Package client sends Kafka's read requests, over connections that calls share. It can send no request that writes.
package client

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/source/offsetslog"
)

// A Client is one call's use of the pool's connections, with the topic metadata that the call has read.
// Once Bootstrap has returned, its requests may run concurrently.
type Client struct {
	*lease
	pool   *Pool
	topics topicCache
	// reserved is how many partitions the call has reserved.
	reserved int64
}

// Connect opens nothing yet. The caller must close the client.
func (p *Pool) Connect() (*Client, error) {
	l, err := p.take()
	if err != nil {
		return nil, err
	}
	return &Client{lease: l, pool: p, topics: topicCache{byName: map[string]Topic{}}}, nil
}

// Close gives the connections back to the pool, and frees the partitions that the call reserved.
func (c *Client) Close() {
	c.pool.queue.Release(c.reserved)
	c.pool.release(c.lease)
}

// Discard makes the next call open new connections, from the settings as they are then.
func (c *Client) Discard() { c.pool.discard(c.lease) }

// ClearTimeouts lets requests go again to the brokers that have lately timed out.
func (c *Client) ClearTimeouts() { c.timeouts.latest.Clear() }

// Bootstrap makes the first request. Its error says why the cluster cannot be reached, at the first address or at those that it advertises.
func (c *Client) Bootstrap(ctx context.Context) error {
	kept := c.reached.Load()
	err := c.ReadTopics(ctx, []string{offsetslog.Topic})
	if err != nil {
		err = c.Route.Explain(err)
	} else {
		err = c.checkAdvertised(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	if c.Discard(); !kept {
		return err
	}
	// Kept connections may have died unnoticed, as when a tunnel or VPN went down, so try new ones once.
	fresh, err := c.pool.take()
	if err != nil {
		return err
	}
	c.pool.release(c.lease)
	c.lease = fresh
	return c.Bootstrap(ctx)
}

// Now is the time in UTC, cut to milliseconds like Kafka's timestamps.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Sleep ends early with ctx, which the next request then reports.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Denied is true where an ACL refused a request.
func Denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) ||
		errors.Is(err, kerr.ClusterAuthorizationFailed)
}

// CoordinatorFailed is true for an error that says nothing of the group, only of the broker that should know it.
func CoordinatorFailed(err error) bool {
	return errors.Is(err, kerr.CoordinatorNotAvailable) || errors.Is(err, kerr.NotCoordinator) ||
		errors.Is(err, kerr.CoordinatorLoadInProgress) || errors.As(err, new(*net.OpError))
}

var errNoAnswer = errors.New("the broker left it out of its answer")

// ErrOtherType means that the group is missing, or is not of the type that was asked for. Brokers answer both alike.
var ErrOtherType = kerr.GroupIDNotFound
