// Command programs runs sarama, kafka-go and franz-go consumers, by the lines "start ID KEY=VALUE..." and "stop ID",
// until standard input closes.
package main

import (
	"bufio"
	"context"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
)

type args map[string]string

func (a args) millis(key string) time.Duration {
	ms, _ := strconv.Atoi(a[key])
	return time.Duration(ms) * time.Millisecond
}

var programs = map[string]func(context.Context, args) error{"sarama": runSarama, "kafka-go": runKafkaGo, "franz-go": runFranz}

func main() {
	stops := map[string]func(){}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		if words[0] == "stop" {
			stops[words[1]]()
			continue
		}
		a := args{}
		for _, pair := range words[2:] {
			key, value, _ := strings.Cut(pair, "=")
			a[key] = value
		}
		ctx, cancel := context.WithCancel(context.Background())
		closed := make(chan struct{})
		stops[words[1]] = func() { cancel(); <-closed }
		go func() {
			defer close(closed)
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				log.Println(words[1], "ended:", programs[a["program"]](ctx, a))
			}
		}()
	}
}

func runSarama(ctx context.Context, a args) error {
	group, err := sarama.NewConsumerGroup([]string{a["bootstrap.servers"]}, a["group.id"], sarama.NewConfig())
	if err != nil {
		return err
	}
	defer group.Close()
	for err == nil && ctx.Err() == nil {
		err = group.Consume(ctx, []string{a["topic"]}, handler(a.millis("ms")))
	}
	return err
}

// A handler takes so long for each record. sarama calls it in a goroutine for each partition.
type handler time.Duration

func (handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		if session.Context().Err() != nil {
			break
		}
		time.Sleep(time.Duration(h))
		session.MarkMessage(message, "")
	}
	return nil
}

func runKafkaGo(ctx context.Context, a args) error {
	reader := kafkago.NewReader(kafkago.ReaderConfig{
		Brokers: []string{a["bootstrap.servers"]}, GroupID: a["group.id"], Topic: a["topic"], CommitInterval: a.millis("commit-ms"),
	})
	defer reader.Close()
	for {
		if _, err := reader.ReadMessage(ctx); err != nil {
			return err
		}
		time.Sleep(a.millis("ms"))
	}
}

func runFranz(ctx context.Context, a args) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(a["bootstrap.servers"]), kgo.ConsumerGroup(a["group.id"]), kgo.ConsumeTopics(a["topic"]))
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		time.Sleep(time.Duration(client.PollFetches(ctx).NumRecords()) * a.millis("ms"))
	}
	return nil
}
