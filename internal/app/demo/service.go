package demo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/text/properties"
)

const (
	consumers = 3
	// recordTime is what the service's sink takes for one order. No tool is told it.
	recordTime = 4 * time.Millisecond
	// gatherTime stands in for the delay with which a real broker gathers members into one generation.
	gatherTime = 500 * time.Millisecond
	heartbeat  = 100 * time.Millisecond
	// sessionTimeout is Java's default.
	sessionTimeout = 45 * time.Second
	// deployInterval is how often the config file is checked for a change.
	deployInterval = 200 * time.Millisecond
)

// A service behaves as Java consumers do: it takes max.poll.records at a time, leaves the
// group when a batch outlasts max.poll.interval.ms, and then cannot commit that batch.
type service struct {
	brokers    []string
	configPath string

	failedCommits, deploys atomic.Int64
}

type serviceConfig struct {
	maxPollRecords  int
	maxPollInterval time.Duration
	balancers       []kgo.GroupBalancer
}

// run redeploys the consumers whenever the config file changes. A file that Java would refuse leaves them down.
func (s *service) run(ctx context.Context) {
	for ctx.Err() == nil {
		deployed, _ := os.ReadFile(s.configPath)
		alive, stop := context.WithCancel(ctx)
		var members sync.WaitGroup
		if config, valid := parseConfig(deployed); valid {
			for i := range consumers {
				members.Go(func() { s.consume(alive, clientID(i), config) })
			}
		}
		s.deploys.Add(1)
		for pause(ctx, deployInterval) {
			if saved, _ := os.ReadFile(s.configPath); !bytes.Equal(saved, deployed) {
				break
			}
		}
		stop()
		members.Wait()
	}
}

func clientID(consumer int) string { return fmt.Sprintf("consumer-%s-%d", group, consumer+1) }

func parseConfig(data []byte) (serviceConfig, bool) {
	file, err := properties.Parse(data)
	if err != nil {
		return serviceConfig{}, false
	}
	values := file.Values()
	number := func(key string, fallback int) int {
		if text, set := values[key]; set {
			fallback, _ = strconv.Atoi(text)
		}
		return fallback
	}
	config := serviceConfig{
		maxPollRecords:  number("max.poll.records", 500),
		maxPollInterval: time.Duration(number("max.poll.interval.ms", 300_000)) * time.Millisecond,
		balancers:       []kgo.GroupBalancer{kgo.RangeBalancer()},
	}
	if strings.Contains(values["partition.assignment.strategy"], "CooperativeSticky") {
		config.balancers = []kgo.GroupBalancer{kgo.CooperativeStickyBalancer()}
	}
	return config, len(values) > 0 && config.maxPollRecords > 0 && config.maxPollInterval > 0
}

// consume is one consumer. It rejoins after each eviction.
func (s *service) consume(ctx context.Context, clientID string, config serviceConfig) {
	for ctx.Err() == nil {
		client, err := kgo.NewClient(
			kgo.SeedBrokers(s.brokers...), kgo.ClientID(clientID), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic),
			kgo.Balancers(config.balancers...), kgo.RebalanceTimeout(config.maxPollInterval), kgo.HeartbeatInterval(heartbeat),
			kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.FetchMaxWait(heartbeat), kgo.SessionTimeout(sessionTimeout))
		if err != nil {
			return
		}
		overrun := poll(ctx, client, config)
		client.CloseAllowingRebalance()
		if overrun > 0 && pause(ctx, overrun) {
			s.failedCommits.Add(1)
		}
	}
}

// poll works through batches until one outlasts the poll interval, and returns how much of that one is left to do.
func poll(ctx context.Context, client *kgo.Client, config serviceConfig) time.Duration {
	idle := gatherTime
	for pause(ctx, idle) {
		work := recordTime * time.Duration(client.PollRecords(ctx, config.maxPollRecords).NumRecords())
		if work > config.maxPollInterval {
			pause(ctx, config.maxPollInterval-idle)
			return work - config.maxPollInterval
		}
		if pause(ctx, work) {
			_ = client.CommitUncommittedOffsets(ctx) // one that a rebalance refuses is covered by the next
		}
		client.AllowRebalance()
		idle = 0
	}
	return 0
}
