package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/offsetslog"
)

const (
	// These keep the failure of a dead or silent broker within ten seconds, and allow
	// one more try, on another broker, after a request has timed out.
	dialTimeout    = connection.DialTimeout
	requestTimeout = 4 * time.Second
	retryTimeout   = requestTimeout + time.Second
	retries        = 3
	// idleTimeout outlasts the rarest request of sampling, so that its connections are kept.
	idleTimeout = 8 * time.Minute

	// Before version 4, asking for a topic's metadata creates the topic.
	firstHarmlessMetadata = 4
	// Later versions name topics by id, which would take a look-up and add nothing.
	lastNamedFetch, lastNamedOffsetFetch = 12, 9
)

// allowedRequests is all that this program can send. None of them writes.
var allowedRequests = []kmsg.Key{
	kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate,
	kmsg.Metadata, kmsg.DescribeConfigs, kmsg.ListOffsets, kmsg.Fetch,
	kmsg.ListGroups, kmsg.FindCoordinator, kmsg.OffsetFetch, kmsg.DescribeShareGroupOffsets,
	kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.ShareGroupDescribe, kmsg.StreamsGroupDescribe,
	kmsg.DescribeProducers, kmsg.ListTransactions, kmsg.DescribeClientQuotas,
}

// A client is a connection to the cluster for the length of one call, so that each
// call starts from the settings as they are now and leaves nothing open.
type client struct {
	kafka *kgo.Client
	route connection.Route
	// topics holds the metadata that was last read.
	topics map[string]topicInfo
}

// connect is the one place that sees the user's settings. The library refuses to
// send a request that has no maximum version, its own included.
func connect(settings connection.Settings) (*client, error) {
	route, err := settings.Route()
	if err != nil {
		return nil, err
	}
	newest, oldest := new(kversion.Versions), new(kversion.Versions)
	stable := kversion.Stable()
	for _, key := range allowedRequests {
		version, _ := stable.LookupMaxKeyVersion(key.Int16())
		newest.SetMaxKeyVersion(key.Int16(), max(0, version))
	}
	newest.SetMaxKeyVersion(kmsg.Fetch.Int16(), lastNamedFetch)
	newest.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), lastNamedOffsetFetch)
	oldest.SetMaxKeyVersion(kmsg.Metadata.Int16(), firstHarmlessMetadata)

	silent := &silence{dialer: route.Dial}
	kafka, err := kgo.NewClient(append(route.Options,
		kgo.Dialer(silent.dial), kgo.WithHooks(silent),
		kgo.SeedBrokers(route.Brokers...), kgo.ClientID("kafka-lag"),
		kgo.MaxVersions(newest), kgo.MinVersions(oldest), kgo.DisableClientMetrics(), kgo.MaxDecompressBatchBytes(largestInflated),
		kgo.RequestTimeoutOverhead(requestTimeout), kgo.RetryTimeout(retryTimeout), kgo.RequestRetries(retries), kgo.ConnIdleTimeout(idleTimeout),
	)...)
	if err != nil {
		return nil, fmt.Errorf("the brokers must be given as HOST:PORT, separated by commas: %w", err)
	}
	return &client{kafka: kafka, route: route, topics: map[string]topicInfo{}}, nil
}

// greet makes the first request. Its error says why the cluster cannot be reached, at the first address or at those that it advertises.
func (c *client) greet(ctx context.Context) error {
	if err := c.readTopics(ctx, []string{offsetslog.Topic}); err != nil {
		return c.route.Explain(err)
	}
	known, err := c.kafka.RequestCachedMetadata(ctx, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}, time.Minute)
	if err != nil {
		return c.route.Explain(err)
	}
	var advertised []string
	for _, broker := range known.Brokers {
		advertised = append(advertised, addressOf(broker.Host, broker.Port))
	}
	return c.route.Reach(ctx, advertised)
}

func (c *client) close() { c.kafka.Close() }

// isEventHubs is true for Azure's service, which hides the offsets topic and lists only running groups.
func (c *client) isEventHubs() bool {
	return strings.Contains(c.route.Brokers[0], ".servicebus.")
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
