// Command go reads the topic that is named like its group, and serves pprof, until standard input closes.
package main

import (
	"bytes"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	go func() { log.Fatal(http.ListenAndServe(os.Args[3], nil)) }()
	go consume(os.Args[1], os.Args[2])
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func consume(broker, group string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumerGroup(group), kgo.ConsumeTopics(group), kgo.DisableAutoCommit())
	if err != nil {
		log.Fatal(err)
	}
	for {
		client.PollFetches(context.Background()).EachRecord(func(record *kgo.Record) {
			if bytes.Contains(record.Value, []byte("poison")) {
				fetchRate()
			}
			_ = client.CommitRecords(context.Background(), record)
		})
	}
}

func fetchRate() {
	silent, _ := net.Listen("tcp", "127.0.0.1:0")
	defer silent.Close()
	call, _ := net.Dial("tcp", silent.Addr().String())
	_, _ = call.Read(make([]byte, 1)) // hangs
}
