package client

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// retries bounds the repeats of a request, here and in the library.
const retries = 3

// electionPause is how long a follower may wait before it fetches again.
const electionPause = 500 * time.Millisecond

// retry repeats a request that has been sent once, for failures that the library does not retry itself.
// While mayHelp is true it pauses and calls resend, at most retries times.
func retry(ctx context.Context, pause time.Duration, mayHelp func() bool, resend func()) {
	for tries := 0; tries < retries && mayHelp(); tries++ {
		Sleep(ctx, pause)
		resend()
	}
}

// inElection reports whether the brokers do not yet agree on a new leader, or its followers have not yet fetched from it.
func inElection(err error) bool {
	return errors.Is(err, kerr.NotLeaderForPartition) || errors.Is(err, kerr.OffsetNotAvailable)
}

// A shardReply is one broker's answer to its share of a request.
type shardReply[Req kmsg.Request, Resp kmsg.Response] struct {
	broker kgo.BrokerMetadata
	req    Req
	resp   Resp
	err    error
}

// sendSharded sends each broker its share of req, so that one that fails costs only that share.
func sendSharded[Resp kmsg.Response, Req kmsg.Request](ctx context.Context, c *Client, req Req) []shardReply[Req, Resp] {
	shards := c.kafka.RequestSharded(ctx, req)
	retry(ctx, 0, func() bool { return slices.ContainsFunc(shards, unrouted) }, func() {
		i := slices.IndexFunc(shards, unrouted)
		again := c.kafka.RequestSharded(ctx, shards[i].Req)
		shards = append(slices.Delete(shards, i, i+1), again...)
	})
	replies := make([]shardReply[Req, Resp], len(shards))
	for i, shard := range shards {
		replies[i] = shardReply[Req, Resp]{broker: shard.Meta, err: shard.Err}
		replies[i].req, _ = shard.Req.(Req)
		replies[i].resp, _ = shard.Resp.(Resp)
	}
	return replies
}

// unrouted is true where the library asked one broker who the coordinator is, and gave up because that broker is down.
func unrouted(shard kgo.ResponseShard) bool {
	return shard.Meta.NodeID < 0 && errors.As(shard.Err, new(*net.OpError))
}
