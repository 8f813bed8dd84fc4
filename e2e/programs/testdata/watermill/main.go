// Command watermill runs Watermill subscribers, by the lines "start ID KEY=VALUE...", until standard input closes.
package main

import (
	"bufio"
	"context"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words, args := strings.Fields(lines.Text()), map[string]string{}
		for _, pair := range words[2:] {
			key, value, _ := strings.Cut(pair, "=")
			args[key] = value
		}
		go func() { log.Println(words[1], "ended:", subscribe(words[1], args)) }()
	}
}

func subscribe(name string, args map[string]string) error {
	config := kafka.SubscriberConfig{
		Brokers: []string{args["bootstrap.servers"]}, ConsumerGroup: args["group.id"], Unmarshaler: kafka.DefaultMarshaler{},
	}
	subscriber, err := kafka.NewSubscriber(config, watermill.NewStdLogger(false, false))
	if err != nil {
		return err
	}
	messages, err := subscriber.Subscribe(context.Background(), args["topic"])
	if err != nil {
		return err
	}
	ms, _ := strconv.Atoi(args["ms"])
	handled := 0
	// As in Watermill's router, messages are handled side by side. A partition gives its next one after the Ack.
	for message := range messages {
		time.AfterFunc(time.Duration(ms)*time.Millisecond, func() { message.Ack() })
		if handled++; handled%200 == 0 {
			log.Println(name, "handled", handled)
		}
	}
	return nil
}
