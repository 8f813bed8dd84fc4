//go:build kafka

package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/app"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	cluster "kafkalag/internal/source/kafka"
	"kafkalag/internal/testkit/kafkatest"
)

func addUser(t *testing.T, name, password string) {
	altered, err := kafka.Admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: name, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: password}})
	must(t, errors.Join(err, altered.Error()))
}

func allow(t *testing.T, user string) {
	_, err := kafka.Admin.CreateACLs(t.Context(), kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:"+user).Groups("*").Topics("*").Operations(kadm.OpDescribe))
	must(t, err)
}

// A level is a section of the page on ACLs.
type level struct {
	title    string
	commands [][]string
}

func levels(t *testing.T) []level {
	var all []level
	for _, section := range regexp.MustCompile(`(?m)^### `).Split(read(t, "../../docs/acls.md"), -1)[1:] {
		title, body, _ := strings.Cut(strings.ReplaceAll(section, "\\\n", ""), "\n")
		l := level{title: title}
		for _, command := range regexp.MustCompile(`(?m)^kafka-acls\.sh (.*)`).FindAllStringSubmatch(body, -1) {
			l.commands = append(l.commands, strings.Fields(command[1]))
		}
		all = append(all, l)
	}
	return all
}

// Each level of the page must add exactly what it promises, to a user who begins with no ACL.
func TestACLsAsDocumented(t *testing.T) {
	const group, topic, user = "billing", "orders", "kafka-lag"
	promised := map[string][]string{
		"1. Lag and a diagnosis": {"lag", "members", "dead letters"},
		"2. History":             {"history", "poll interval"},
		"3. Records":             {"exact age", "top key", "record shape", "producer"},
		"4. Configs":             {"retention", "session timeout", "quotas"},
		"5. Transactional ids":   {"transactional id"},
	}
	addUser(t, user, kafkatest.Password)
	stageBilling(t, group, topic)
	a := attempt{broker: kafka.SASL, config: password("SASL_PLAINTEXT", "SCRAM-SHA-512", user, kafkatest.Password)}
	agent, settings := a.serve(t), connection.Settings{BootstrapServers: a.broker, CommandConfig: write(t, a.config)}
	if text := agent.Refusal(t, "partition_lag", args{"group": group}); !strings.Contains(text, "Describe") {
		t.Errorf("with no ACL, the error should name the first: %s", text)
	}

	admin := strings.NewReplacer("$BROKER", kafka.Plain, "admin.properties", write(t, ""))
	var want []string
	for _, l := range levels(t) {
		for _, command := range l.commands {
			_, err := kafka.Tool(aclTool(), strings.Fields(admin.Replace(strings.Join(command, " ")))...)
			must(t, err)
		}
		want = append(want, promised[l.title]...)
		delete(promised, l.title)
		slices.Sort(want)
		kafkatest.Eventually(t, func() error { // a broker learns of an ACL a moment later
			seen, err := visible(t, settings, group, topic)
			if extra := slices.DeleteFunc(slices.Clone(seen), func(s string) bool { return slices.Contains(want, s) }); len(extra) > 0 {
				t.Fatalf("%s gives %v too, so a later level is not needed for that", l.title, extra)
			}
			if diff := cmp.Diff(want, seen); err == nil && diff != "" {
				err = fmt.Errorf("%s (-promised +seen):\n%s", l.title, diff)
			}
			t.Log(l.title, seen, err)
			return err
		})
		answer := agent.Call(t, "diagnose_group", args{"group": group, "window_seconds": 1})
		if answer.Skips(observation.PartHistory) == slices.Contains(want, "history") || answer.Skips(observation.PartTopicSettings) == slices.Contains(want, "retention") {
			t.Errorf("%s: the answer should list as skipped just what this level lacks: %s", l.title, answer.Text)
		}
	}
	if len(promised) > 0 {
		t.Errorf("the page lacks the levels %v", promised)
	}
}

func aclTool() string {
	if strings.HasPrefix(kafka.Version, "3.") {
		return "kafka.admin.AclCommand"
	}
	return "org.apache.kafka.tools.AclCommand"
}

// stageBilling makes a group in which every ACL has something to show: a KIP-848 member, a backlog of keyed records, and an open transaction.
func stageBilling(t *testing.T, group, topic string) {
	kafka.CreateTopic(t, topic, 1)
	kafka.CreateTopic(t, topic+".DLT", 1)
	records := kafkatest.Records(topic, 0, 200, time.Hour, time.Minute)
	for i, record := range records {
		record.Key, record.Timestamp = []byte("canary-key"), records[i/10*10].Timestamp // a look-up by time cannot single out a record among its like
	}
	kafka.Produce(t, records)
	kafka.Commit(t, group, topic, 105)
	kafka.Transact(t, "billing-0", kafkatest.Records(topic, 0, 1, 0, 0))
	assigned := make(chan struct{})
	member, err := kgo.NewClient(kgo.SeedBrokers(kafka.Plain), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(), kgo.ServerSideBalancer(),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
			if len(partitions) > 0 {
				close(assigned)
			}
		}))
	must(t, err)
	t.Cleanup(member.Close)
	<-assigned
}

// visible asks for every detail at once, as no single diagnosis does, and names those that came.
func visible(t *testing.T, settings connection.Settings, group, topic string) ([]string, error) {
	partition := []observation.PartitionID{{Topic: topic}}
	q := app.ForDiagnosis()
	q.Needs = func(*diagnose.Verdict) observation.Needs {
		return observation.Needs{Keys: partition, Records: partition, Producers: partition, Quotas: true}
	}
	v, err := app.Observe(app.Call{Context: t.Context()}, cluster.New(settings, cluster.Sampling{}), group, q)
	if err != nil || len(v.Observation.Partitions) == 0 || len(v.Group.Members) == 0 {
		return nil, err
	}
	o := v.Observation
	p, member, details := o.Partitions[0], o.Group.Members[0], o.Details
	var seen []string
	for name, present := range map[string]bool{
		"lag": p.Unread() == 96, "members": o.Group.Type == observation.Consumer, "dead letters": len(o.DeadLetters) > 0,
		"history": !o.Lacks(observation.PartHistory), "poll interval": member.RebalanceTimeout > 0,
		"exact age": p.FirstUnread != nil && p.FirstUnread.Precision == observation.Exact,
		"top key":   len(details.Keys) > 0, "record shape": len(details.Records) > 0, "producer": len(details.Transactions) > 0,
		"retention": len(o.Topics) > 0, "session timeout": member.SessionTimeout > 0, "quotas": !o.Lacks(observation.PartQuotas),
		"transactional id": len(details.Transactions) > 0 && details.Transactions[0].TransactionalID != "",
	} {
		if present {
			seen = append(seen, name)
		}
	}
	slices.Sort(seen)
	return seen, nil
}
