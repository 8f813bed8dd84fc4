//go:build kafka && slow

// Package errors has real clients in four languages run into Kafka's errors and the platform's, and names each fault from their logs.
package errors

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/ports"
)

// fullGroup is the brokers' group.max.size.
const fullGroup = 2

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a cluster, and a workspace that holds the workers and their logs.
type site struct {
	kafka     *kafkatest.Cluster
	workspace string
	// workers gives the command of each client library's. sink is an address at which nothing listens.
	workers map[string][]string
	sink    string
	// python and node are the folders of their libraries.
	python, node string
}

func newSite(t *testing.T) site {
	s := site{workspace: t.TempDir(), sink: ports.Address(t), python: kafkatest.PythonClients(t), node: kafkatest.NodeClients(t)}
	must(t, os.CopyFS(s.workspace, os.DirFS("testdata")))
	python := []string{"env", "PYTHONPATH=" + s.python, "python3", "worker.py"}
	node := []string{"env", "NODE_PATH=" + s.node, "node", "--max-old-space-size=64", "worker.js"}
	must(t, os.CopyFS(s.workspace, os.DirFS(kafkatest.GoClients(t))))
	must(t, os.Rename(filepath.Join(s.workspace, "worker.go.txt"), filepath.Join(s.workspace, "worker.go")))
	s.run(t, "go", "build", "-o", "worker", "worker.go")

	s.kafka = kafkatest.Start(t, 1, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=2", fmt.Sprint("group.max.size=", fullGroup))
	java := s.kafka.Command("example.shop.Orders").Args
	classPath := &java[slices.Index(java, "-cp")+1]
	s.run(t, "javac", "-proc:none", "-d", ".", "-cp", *classPath, "Orders.java")
	*classPath += string(os.PathListSeparator) + "."
	const logger = "-Dorg.slf4j.simpleLogger."
	java = slices.Insert(java, len(java)-1,
		logger+"defaultLogLevel=info", logger+"showDateTime=true", logger+"dateTimeFormat=yyyy-MM-dd HH:mm:ss,SSS")
	s.workers = map[string][]string{
		"java": java, "streams": java, "librdkafka": python, "kafka-python": python, "aiokafka": python, "kafkajs": node,
		"franz-go": {"./worker"}, "sarama": {"./worker"}, "kafka-go": {"./worker"},
	}
	return s
}

func (s site) run(t *testing.T, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = s.workspace
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// prepare gives a group a topic of its own name, with a commit and records that wait.
func (s site) prepare(t *testing.T, group, fault string) {
	const waiting = 40
	codec := "uncompressed"
	if fault == "codec" {
		codec = "zstd"
	}
	s.kafka.CreateTopic(t, group, 1, "compression.type="+codec)
	s.kafka.Produce(t, kafkatest.Records(group, 0, waiting, 0, 0))
	s.kafka.Commit(t, group, group, 0)
	switch fault {
	case "topic-acl":
		acl := kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:" + kafkatest.Describer).Groups(group)
		_, err := s.kafka.Admin.CreateACLs(t.Context(), acl.Operations(kadm.OpRead))
		must(t, err)
	case "assignor":
		s.occupy(t, group, 1)
	case "full":
		s.occupy(t, group, fullGroup)
	}
}

// occupy gives a group members that work well, with an assignor that no library has by default.
func (s site) occupy(t *testing.T, group string, members int) {
	for range members {
		client, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Plain), kgo.ConsumerGroup(group), kgo.ConsumeTopics(group),
			kgo.Balancers(kgo.StickyBalancer()))
		must(t, err)
		t.Cleanup(client.Close)
		go func() {
			for !client.PollFetches(context.Background()).IsClientClosed() {
				_ = client.CommitUncommittedOffsets(context.Background())
			}
		}()
	}
	kafkatest.Eventually(t, func() error {
		described, err := s.kafka.Admin.DescribeGroups(t.Context(), group)
		if joined := len(described[group].Members); err == nil && joined < members {
			err = fmt.Errorf("%s has %d members", group, joined)
		}
		return err
	})
}

// start runs a worker until the test ends.
func (s site) start(t *testing.T, library, group, fault string) {
	broker, user, password := s.kafka.Plain, "", kafkatest.Password
	switch fault {
	case "password":
		broker, user, password = s.kafka.SASL, kafkatest.Reader, "canary-mistyped"
	case "group-acl":
		broker, user = s.kafka.SASL, kafkatest.Reader
	case "topic-acl":
		broker, user = s.kafka.SASL, kafkatest.Describer
	case "tls":
		broker = s.kafka.MutualTLS
	case "advertised":
		broker = s.kafka.Misadvertised
	case "dns":
		broker = "broker.invalid:9092"
	}
	log, err := os.Create(filepath.Join(s.workspace, group+".log"))
	must(t, err)
	command := slices.Concat(s.workers[library], []string{library, broker, group, fault, user, password, s.sink})
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.workspace, log, log
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _, _ = stdin.Close(), cmd.Wait(), log.Close() })
}

// mendAddress makes the advertised address answer, as when a broker comes back.
func (s site) mendAddress(t *testing.T) {
	listener, err := net.Listen("tcp", s.kafka.Nowhere)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if broker, err := net.Dial("tcp", s.kafka.Misadvertised); err == nil {
				go pipe(client, broker)
				go pipe(broker, client)
			}
		}
	}()
}

// Java prints all its settings at each start, and Go names the machine's DNS server.
var (
	javaSettings = regexp.MustCompile(`(?m)^\t[a-z0-9.]+ = .*\n`)
	dnsServer    = regexp.MustCompile(` on \S+:53:`)
)

// log gives a worker's log so far, with nothing of this machine.
func (s site) log(t *testing.T, group string) string {
	text, err := os.ReadFile(filepath.Join(s.workspace, group+".log"))
	must(t, err)
	home, err := os.UserHomeDir()
	must(t, err)
	text = dnsServer.ReplaceAll(javaSettings.ReplaceAll(text, nil), []byte(" on 192.0.2.53:53:"))
	return strings.NewReplacer(s.python, "/app/site-packages", s.node, "/app/node_modules", s.workspace, "/app", home+"/", "/home/app/").
		Replace(string(text))
}
