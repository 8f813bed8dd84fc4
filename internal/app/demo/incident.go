// Package demo stages a rebalance storm on an embedded cluster, for the real tools to diagnose.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/app"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
	"kafkalag/internal/text/quote"
)

const (
	group      = "order_processing_group"
	topic      = "orders"
	configName = "consumer.properties"

	partitions = 6
	backlog    = 51_000
	// backlogAge is how long the backlog has been building, and inputRate how many orders a second keep coming.
	backlogAge = 17 * time.Minute
	inputRate  = 50
)

//go:embed consumer.properties
var brokenConfig []byte

// An Incident is a running cluster, a producer, and a service that is redeployed whenever its config file changes.
type Incident struct {
	kafka   *kfake.Cluster
	service *service
	// folder holds the service's config file.
	folder  string
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start stages the incident on loopback.
func Start(ctx context.Context) (*Incident, error) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))
	if err != nil {
		return nil, fmt.Errorf("starting the embedded cluster: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	in := &Incident{kafka: kafka, stop: stop}
	if err := in.stage(ctx); err != nil {
		in.Close()
		return nil, fmt.Errorf("staging the incident: %w", err)
	}
	return in, nil
}

func (in *Incident) stage(ctx context.Context) (err error) {
	if in.folder, err = os.MkdirTemp("", "kafka-lag-demo-"); err != nil {
		return err
	}
	if err := os.WriteFile(in.configPath(), brokenConfig, 0o600); err != nil {
		return err
	}
	log, err := newOffsetsLog(in.kafka)
	if err != nil {
		return err
	}
	in.closeAtEnd(ctx, log.writer)
	producer, err := kgo.NewClient(kgo.SeedBrokers(in.kafka.ListenAddrs()...), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return err
	}
	in.closeAtEnd(ctx, producer)
	began := time.Now().Add(-backlogAge)
	if err := errors.Join(produceBacklog(ctx, producer, began), commitStart(ctx, producer)); err != nil {
		return err
	}
	if err := log.start(ctx, began); err != nil {
		return err
	}
	in.service = &service{brokers: in.kafka.ListenAddrs(), configPath: in.configPath()}
	in.running.Go(func() { in.service.run(ctx) })
	in.running.Go(func() {
		for pause(ctx, time.Second/inputRate) {
			producer.Produce(ctx, kgo.StringRecord("order"), nil)
		}
	})
	return nil
}

func (in *Incident) closeAtEnd(ctx context.Context, client *kgo.Client) {
	in.running.Go(func() {
		defer client.Close()
		<-ctx.Done()
	})
}

func produceBacklog(ctx context.Context, producer *kgo.Client, first time.Time) error {
	records := make([]*kgo.Record, backlog)
	for i := range records {
		records[i] = &kgo.Record{Value: []byte("order"), Timestamp: first.Add(backlogAge * time.Duration(i) / backlog)}
	}
	return producer.ProduceSync(ctx, records...).FirstErr()
}

// commitStart leaves the commits that the service made before its sink slowed down.
func commitStart(ctx context.Context, client *kgo.Client) error {
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(topic)}}}).RequestWith(ctx, client)
	if err != nil {
		return err
	}
	commits := kmsg.OffsetCommitRequestTopic{Topic: topic, TopicID: metadata.Topics[0].TopicID}
	for index := range int32(partitions) {
		commits.Partitions = append(commits.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: index, LeaderEpoch: -1})
	}
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.Topics = group, []kmsg.OffsetCommitRequestTopic{commits}
	_, err = req.RequestWith(ctx, client)
	return err
}

func (in *Incident) configPath() string { return filepath.Join(in.folder, configName) }

// Configure points a server at the incident and at nothing else, and lets it read the service's config file.
func (in *Incident) Configure(config app.Config) app.Config {
	config.Cluster = connection.Settings{BootstrapServers: strings.Join(in.kafka.ListenAddrs(), ",")}
	config.Clusters, config.Prometheus, config.SamplesFolder = nil, prometheus.Settings{}, ""
	config.Workspace = append(config.Workspace, in.folder)
	config.Note = fmt.Sprintf(" This is a demo cluster: %s is lagging. Its service is configured by %s, and is redeployed whenever that file changes.", group, in.configPath())
	return config
}

// Directions tell a person how to point the commands at the incident.
func (in *Incident) Directions() string {
	return fmt.Sprintf("The demo's cluster is up, and %s is lagging. To try the commands on it, in another terminal:\n"+
		"  cd %s\n  export KAFKA_BOOTSTRAP_SERVERS=%s\nSaving %s there redeploys the service.",
		group, quote.Shell(in.folder), in.kafka.ListenAddrs()[0], configName)
}

// Close stops everything and removes the config file.
func (in *Incident) Close() {
	in.stop()
	in.running.Wait()
	in.kafka.Close()
	_ = os.RemoveAll(in.folder) // it is in the temporary folder
}

// pause is false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
