package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
)

const (
	// With these, a broker that is down or frozen fails a request within ten seconds, which leaves time for one more try on another
	// broker.
	dialTimeout    = connection.DialTimeout
	requestTimeout = 4 * time.Second
	retryTimeout   = requestTimeout + time.Second
	// idleTimeout outlasts an agent's wait for a deploy, and is below the ten minutes after which a broker closes an idle connection.
	idleTimeout = 8 * time.Minute
	// In a cluster of up to eagerBrokers, all connections are opened together. One by one, each would cost two to six round trips.
	eagerBrokers = 32
	// SlowRoundTrip is the round-trip time above which it pays to send more requests in order to save a round trip.
	SlowRoundTrip = 10 * time.Millisecond

	// Before version 4, asking for a topic's metadata creates the topic.
	firstHarmlessMetadata = 4
	// Later versions name topics by id, which would take a look-up and add nothing.
	lastNamedFetch, lastNamedOffsetFetch = 12, 9
	// Every broker since 2.4 knows this version. One that is offered a later version than it knows must be asked again.
	commonAPIVersions = 3
)

// allowedRequests is all that this program can send. None of them writes.
var allowedRequests = []kmsg.Key{
	kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate,
	kmsg.Metadata, kmsg.DescribeConfigs, kmsg.ListOffsets, kmsg.Fetch,
	kmsg.ListGroups, kmsg.FindCoordinator, kmsg.OffsetFetch, kmsg.DescribeShareGroupOffsets,
	kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.ShareGroupDescribe, kmsg.StreamsGroupDescribe,
	kmsg.DescribeProducers, kmsg.ListTransactions, kmsg.DescribeClientQuotas,
}

// connections holds the franz-go client that calls share, and what is known of its cluster.
type connections struct {
	kafka    *kgo.Client
	Route    connection.Route
	timeouts brokerTimeouts
	Logs     LogCache
	// reached is true once an advertised address has taken a connection.
	reached   atomic.Bool
	clusterID atomic.Pointer[string]
	// fetching is true once the connections for Fetch have been asked for.
	fetching atomic.Bool
	// minRoundTrip is the shortest time that any request took, in nanoseconds.
	minRoundTrip atomic.Int64
}

// newConnections is the one place that sees the user's settings. The library refuses to
// send a request that has no maximum version, its own included.
func newConnections(settings connection.Settings) (*connections, error) {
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
	newest.SetMaxKeyVersion(kmsg.ApiVersions.Int16(), commonAPIVersions)
	newest.SetMaxKeyVersion(kmsg.Fetch.Int16(), lastNamedFetch)
	newest.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), lastNamedOffsetFetch)
	oldest.SetMaxKeyVersion(kmsg.Metadata.Int16(), firstHarmlessMetadata)

	c := &connections{Route: route, timeouts: brokerTimeouts{dialer: route.Dial}}
	c.kafka, err = kgo.NewClient(append(route.Options,
		kgo.Dialer(c.timeouts.dial), kgo.WithHooks(&c.timeouts, c),
		kgo.SeedBrokers(route.Brokers...), kgo.ClientID("kafka-lag"),
		kgo.MaxVersions(newest), kgo.MinVersions(oldest), kgo.DisableClientMetrics(), kgo.MaxDecompressBatchBytes(largestInflated),
		kgo.RequestTimeoutOverhead(requestTimeout), kgo.RetryTimeout(retryTimeout), kgo.RequestRetries(retries),
		kgo.ConnIdleTimeout(idleTimeout),
	)...)
	if err != nil {
		return nil, fmt.Errorf("the brokers must be given as HOST:PORT, separated by commas: %w", err)
	}
	return c, nil
}

// checkAdvertised checks, once, that the addresses which the cluster advertises can be reached, and meanwhile connects to them.
func (c *connections) checkAdvertised(ctx context.Context) error {
	if c.reached.Load() {
		return nil
	}
	known, err := c.kafka.RequestCachedMetadata(ctx, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}, time.Minute)
	if err != nil {
		return c.Route.Explain(err)
	}
	c.clusterID.Store(known.ClusterID)
	var advertised []string
	for _, broker := range known.Brokers {
		advertised = append(advertised, addressOf(broker.Host, broker.Port))
	}
	c.connectToAll(ctx, func() kmsg.Request { return kmsg.NewPtrApiVersionsRequest() })
	err = c.Route.Reach(ctx, advertised)
	c.reached.Store(err == nil)
	return err
}

// ClusterID is blank before Bootstrap, and where the brokers give none.
func (c *connections) ClusterID() string { return observation.ValueOf(c.clusterID.Load()) }

// connectToAll opens a connection to each broker, by sending it a request whose answer is ignored.
// A failure is left for the first request that needs that broker to report.
func (c *connections) connectToAll(ctx context.Context, request func() kmsg.Request) {
	if brokers := c.kafka.DiscoveredBrokers(); len(brokers) <= eagerBrokers {
		for _, broker := range brokers {
			go func() { _, _ = broker.Request(context.WithoutCancel(ctx), request()) }()
		}
	}
}

// PrepareFetches opens the separate connections that the library uses for Fetch, if the network is slow.
// Opening them holds up other requests, so it waits a little and lets the caller's next requests go first.
func (c *connections) PrepareFetches(ctx context.Context) {
	if c.RoundTrip() > SlowRoundTrip && !c.fetching.Swap(true) {
		time.AfterFunc(c.RoundTrip()/staggerDivisor,
			func() { c.connectToAll(ctx, func() kmsg.Request { return kmsg.NewPtrFetchRequest() }) })
	}
}

// OnBrokerRead is the library's hook for the end of each request.
func (c *connections) OnBrokerRead(_ kgo.BrokerMetadata, _ int16, _ int, queued, reading time.Duration, err error) {
	if least, took := c.minRoundTrip.Load(), int64(queued+reading); err == nil && (least == 0 || took < least) {
		c.minRoundTrip.CompareAndSwap(least, took)
	}
}

// RoundTrip is the shortest time that any request has taken.
func (c *connections) RoundTrip() time.Duration { return time.Duration(c.minRoundTrip.Load()) }

// Budget is the time limit for a step that needs base on a fast network, and sends roundTrips requests one after another.
func (c *connections) Budget(base time.Duration, roundTrips int) time.Duration {
	return base + time.Duration(roundTrips)*c.RoundTrip()
}

// broker sends requests straight to one broker. It tries again where a kept connection turns out to be closed.
func (c *connections) broker(id int32) kmsg.Requestor { return retrying{c.kafka.Broker(int(id))} }

type retrying struct{ *kgo.Broker }

func (r retrying) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	return r.RetriableRequest(ctx, req)
}

// IsEventHubs is true for Azure's service, which hides the offsets topic and lists only running groups.
func (c *connections) IsEventHubs() bool {
	return slices.ContainsFunc(c.Route.Brokers, func(address string) bool { return strings.Contains(address, ".servicebus.") })
}
