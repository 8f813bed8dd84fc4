package kafka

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

	"kafkalag/internal/source/connection"
)

const (
	// These keep the failure of a dead or silent broker within ten seconds, and allow
	// one more try, on another broker, after a request has timed out.
	dialTimeout    = connection.DialTimeout
	requestTimeout = 4 * time.Second
	retryTimeout   = requestTimeout + time.Second
	retries        = 3
	// idleTimeout spans an agent's pause for a deploy, and ends before the ten minutes at which a broker closes a connection.
	idleTimeout = 8 * time.Minute
	// In a cluster of up to eagerBrokers, all connections are opened together. One by one, each would cost two to six round trips.
	eagerBrokers = 32
	// slowTrip is the round trip from which saving one is worth more requests.
	slowTrip = 10 * time.Millisecond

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

// A link is the connections to one cluster, which calls share, and what was learnt over them.
type link struct {
	kafka   *kgo.Client
	route   connection.Route
	silence silence
	logs    keptLogs
	// reached is true once an advertised address has taken a connection, and redpanda where the cluster's id says so.
	reached, redpanda atomic.Bool
	// fetching is true once the connections for Fetch have been asked for.
	fetching atomic.Bool
	// quickest is the shortest time that any request took, in nanoseconds.
	quickest atomic.Int64
}

// newLink is the one place that sees the user's settings. The library refuses to
// send a request that has no maximum version, its own included.
func newLink(settings connection.Settings) (*link, error) {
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

	l := &link{route: route, silence: silence{dialer: route.Dial}}
	l.kafka, err = kgo.NewClient(append(route.Options,
		kgo.Dialer(l.silence.dial), kgo.WithHooks(&l.silence, l),
		kgo.SeedBrokers(route.Brokers...), kgo.ClientID("kafka-lag"),
		kgo.MaxVersions(newest), kgo.MinVersions(oldest), kgo.DisableClientMetrics(), kgo.MaxDecompressBatchBytes(largestInflated),
		kgo.RequestTimeoutOverhead(requestTimeout), kgo.RetryTimeout(retryTimeout), kgo.RequestRetries(retries), kgo.ConnIdleTimeout(idleTimeout),
	)...)
	if err != nil {
		return nil, fmt.Errorf("the brokers must be given as HOST:PORT, separated by commas: %w", err)
	}
	return l, nil
}

// reach checks, once, that the addresses which the cluster advertises can be reached, and meanwhile connects to them.
func (l *link) reach(ctx context.Context) error {
	if l.reached.Load() {
		return nil
	}
	known, err := l.kafka.RequestCachedMetadata(ctx, &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}, time.Minute)
	if err != nil {
		return l.route.Explain(err)
	}
	l.redpanda.Store(known.ClusterID != nil && strings.HasPrefix(*known.ClusterID, "redpanda."))
	var advertised []string
	for _, broker := range known.Brokers {
		advertised = append(advertised, addressOf(broker.Host, broker.Port))
	}
	l.openAhead(ctx, func() kmsg.Request { return kmsg.NewPtrApiVersionsRequest() })
	err = l.route.Reach(ctx, advertised)
	l.reached.Store(err == nil)
	return err
}

// metadata asks several brokers at once where the library's own tries fail. It picks
// brokers in a turn that all calls share, so each try of one call can meet the same failed broker.
func (l *link) metadata(ctx context.Context, req kmsg.MetadataRequest) (*kmsg.MetadataResponse, error) {
	resp, err := new(req).RequestWith(ctx, l.kafka)
	brokers := l.kafka.DiscoveredBrokers()
	if err == nil || len(brokers) < 2 {
		return resp, err
	}
	brokers = brokers[:min(len(brokers), eagerBrokers)]
	answers := make(chan *kmsg.MetadataResponse, len(brokers))
	for _, broker := range brokers {
		go func() {
			answer, _ := new(req).RequestWith(ctx, broker) // if all fail, the first error stands
			answers <- answer
		}()
	}
	for range brokers {
		if answer := <-answers; answer != nil {
			return answer, nil
		}
	}
	return nil, err
}

// openAhead sends each broker a request whose answer is not wanted. One that needs the broker reports a failure, and closing the link ends these.
func (l *link) openAhead(ctx context.Context, request func() kmsg.Request) {
	if brokers := l.kafka.DiscoveredBrokers(); len(brokers) <= eagerBrokers {
		for _, broker := range brokers {
			go func() { _, _ = broker.Request(context.WithoutCancel(ctx), request()) }()
		}
	}
}

// prepareFetches opens, over a slow link, the connections that the library keeps apart for Fetch.
// That holds up other requests, so it lets the next ones go first, and overlaps with their round trip.
func (l *link) prepareFetches(ctx context.Context) {
	if l.roundTrip() > slowTrip && !l.fetching.Swap(true) {
		time.AfterFunc(l.roundTrip()/headStart, func() { l.openAhead(ctx, func() kmsg.Request { return kmsg.NewPtrFetchRequest() }) })
	}
}

// OnBrokerRead is the library's hook for the end of each request.
func (l *link) OnBrokerRead(_ kgo.BrokerMetadata, _ int16, _ int, queued, reading time.Duration, err error) {
	if least, took := l.quickest.Load(), int64(queued+reading); err == nil && (least == 0 || took < least) {
		l.quickest.CompareAndSwap(least, took)
	}
}

func (l *link) roundTrip() time.Duration { return time.Duration(l.quickest.Load()) }

// budget is the time for a step that takes base on a fast link, and makes so many requests one after another.
func (l *link) budget(base time.Duration, roundTrips int) time.Duration {
	return base + time.Duration(roundTrips)*l.roundTrip()
}

// broker sends requests straight to one broker. It tries again where a kept connection turns out to be closed.
func (l *link) broker(id int32) kmsg.Requestor { return retrying{l.kafka.Broker(int(id))} }

type retrying struct{ *kgo.Broker }

func (r retrying) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	return r.RetriableRequest(ctx, req)
}

// isEventHubs is true for Azure's service, which hides the offsets topic and lists only running groups.
func (l *link) isEventHubs() bool {
	return slices.ContainsFunc(l.route.Brokers, func(address string) bool { return strings.Contains(address, ".servicebus.") })
}
