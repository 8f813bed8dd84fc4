package kafka

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

// laggingCluster has a group g behind on a topic that a size limit has begun to trim, and that has a dead-letter topic.
func laggingCluster(t *testing.T) sampledCluster {
	c := newSampledCluster(t)
	c.sampler.Close()
	c.Must(c.Fake.CreateTopic("orders.DLT", 2, nil))
	_, err := c.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "retention.bytes", Value: new("1000000")}}, "orders")
	c.Must(err)
	c.Produce(0, 30, time.Minute)
	c.Must(c.Fake.DeleteRecords("orders", 0, 5))
	c.Commit("g", 10)
	return c
}

// fail makes the broker answer every such request with UNKNOWN_SERVER_ERROR, unless the fault names another error.
func (c sampledCluster) fail(key kmsg.Key, fault kfake.Fault) {
	fault.Keys, fault.Count = []kmsg.Key{key}, -1
	c.Fake.Fault(fault)
}

// hangUp closes the connection on every such request.
func (c sampledCluster) hangUp(key kmsg.Key, when func(kmsg.Request) bool) {
	c.Fake.ControlKey(key.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.Fake.KeepControl()
		return nil, errors.New("hung up"), when(req)
	})
}

func byTime(req kmsg.Request) bool {
	return req.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp >= 0
}

func namesDeadLetters(req kmsg.Request) bool {
	return slices.ContainsFunc(req.(*kmsg.MetadataRequest).Topics, func(t kmsg.MetadataRequestTopic) bool {
		return observation.ValueOf(t.Topic) == "orders.DLT"
	})
}

func reasons(o *observation.Observation, part observation.Part) (all string) {
	for _, g := range o.Gaps {
		if g.Part == part {
			all += g.Reason
		}
	}
	return all
}

func TestAFailedReadIsNamedAsSkipped(t *testing.T) {
	const deadLetters = `Whether dead letters arrive in "orders.DLT" is unknown`
	for name, test := range map[string]struct {
		stage func(c sampledCluster)
		part  observation.Part
		want  string
	}{
		"no search for dead letters": {
			func(c sampledCluster) { c.hangUp(kmsg.Metadata, namesDeadLetters) },
			observation.PartDeadLetters, "dlq-growing is not checked",
		},
		"a dead-letter topic's metadata": {
			func(c sampledCluster) { c.fail(kmsg.Metadata, kfake.Fault{Topic: "orders.DLT"}) },
			observation.PartDeadLetters, deadLetters,
		},
		"one of its partitions": {
			func(c sampledCluster) {
				c.fail(kmsg.ListOffsets, kfake.Fault{Topic: "orders.DLT", Partitions: []int32{1}})
			},
			observation.PartDeadLetters, deadLetters,
		},
		"a hidden one is no gap": {
			func(c sampledCluster) {
				c.fail(kmsg.Metadata, kfake.Fault{Topic: "orders.DLT", Err: kerr.TopicAuthorizationFailed})
			},
			observation.PartDeadLetters, "",
		},
		"the oldest record": {
			func(c sampledCluster) { c.fail(kmsg.ListOffsets, kfake.Fault{When: byTime}) },
			observation.PartRetention, `unread records of "orders" is unknown`,
		},
		"the first unread record": {
			func(c sampledCluster) {
				c.fail(kmsg.Fetch, kfake.Fault{})
				c.fail(kmsg.ListOffsets, kfake.Fault{When: byTime})
			},
			observation.PartAge, `Some ages on "orders" could not be looked up`,
		},
		"settings left out of the answer": {
			func(c sampledCluster) {
				c.Fake.ControlKey(kmsg.DescribeConfigs.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
					return req.ResponseKind(), nil, true
				})
			},
			observation.PartTopicSettings, "retention-risk is not checked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, scope := laggingCluster(t), Scope{Lag: true, Ages: true, DeadLetters: true}
			o, err := c.Snapshot(t.Context(), "g", scope)
			if c.Must(err); o.Lacks(test.part) || len(o.DeadLetters) != 2 || o.Partitions[0].Oldest.IsZero() {
				t.Fatalf("before the fault: %+v", o)
			}
			test.stage(c)
			o, err = c.Snapshot(t.Context(), "g", scope)
			if c.Must(err); o.Lacks(test.part) != (test.want != "") || !strings.Contains(reasons(o, test.part), test.want) {
				t.Errorf("got %+v", o.Gaps)
			}
		})
	}
}

func TestAListingNamesAFailedLookUpOfExpiry(t *testing.T) {
	c := laggingCluster(t)
	c.fail(kmsg.ListOffsets, kfake.Fault{When: byTime})
	s, err := c.Survey(t.Context(), "", func(*observation.Observation, int) []observation.Lookup { return nil })
	c.Must(err)
	defer s.Close()
	if !strings.Contains(reasons(s.Groups[0], observation.PartRetention), `"orders"`) {
		t.Errorf("got %+v", s.Groups[0].Gaps)
	}
}

func TestAPastMomentNamesAFailedLookUpOfDeadLetters(t *testing.T) {
	c := laggingCluster(t)
	c.fail(kmsg.ListOffsets, kfake.Fault{Topic: "orders.DLT", When: byTime})
	s, err := c.Open(t.Context(), "g", Scope{DeadLetters: true})
	c.Must(err)
	defer s.Close()
	o := &observation.Observation{Group: observation.Group{ID: "g"}}
	c.Must(s.reader.Measure(t.Context(), []*observation.Observation{o}))
	if s.readTopicsAt(t.Context(), o); !o.Lacks(observation.PartDeadLetters) {
		t.Errorf("got %+v", o.Gaps)
	}
}

func TestAFailedListingOfTransactionsIsNamed(t *testing.T) {
	c := laggingCluster(t)
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.Fake.ListenAddrs()...), kgo.TransactionalID("billing-1"))
	c.Must(err)
	defer producer.Close()
	c.Must(producer.BeginTransaction())
	c.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())
	needs := observation.Needs{Producers: []partitionID{{Topic: "orders"}}}
	if o := c.details("g", needs); o.Lacks(observation.PartProducers) || o.Details.Transactions[0].TransactionalID != "billing-1" {
		t.Fatalf("before the fault: %+v", o)
	}
	c.fail(kmsg.ListTransactions, kfake.Fault{TopLevel: true})
	if o := c.details("g", needs); !strings.Contains(reasons(o, observation.PartProducers), "The id of the open transaction is unknown") {
		t.Errorf("got %+v", o.Gaps)
	}
}
