//go:build kafka

package harmless

import (
	"fmt"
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
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/testkit/kafkatest"
)

// observe reads a group as a user, or with every permission if that is blank.
func (l *lab) observe(t *testing.T, user, group string, needs observation.Needs) *observation.Observation {
	settings := connection.Settings{BootstrapServers: l.kafka.Plain}
	if user != "" {
		settings = connection.Settings{BootstrapServers: l.kafka.SASL, CommandConfig: configOf(t, user)}
	}
	q := app.ForDiagnosis()
	q.Needs = func(*diagnose.Verdict) observation.Needs { return needs }
	o, err := app.Observe(app.Call{Context: t.Context()}, kafka.New(settings, kafka.Sampling{}), group, q)
	must(t, err)
	return o.Observation
}

func remedyFor(o *observation.Observation, part observation.Part) (remedies string) {
	for _, g := range o.Gaps {
		if g.Part == part {
			remedies += g.Remedy
		}
	}
	return remedies
}

// pendingCommit has an older transaction of another group in the same partition of the offsets log, and a partition whose first commit is pending.
func (l *lab) pendingCommit(t *testing.T) {
	const name = "pending"
	l.kafka.CreateTopic(t, name, 3)
	l.kafka.Produce(t, kafkatest.Records(name, 0, 100, time.Hour, time.Minute))
	l.kafka.Commit(t, name, name, 10, 0)
	l.kafka.CommitInTransaction(t, "bystander", "another", name, 5)
	end := l.kafka.CommitInTransaction(t, "holder", name, name, 90, -1, 0)
	l.kafka.Commit(t, name, name, -1, 0)
	listed, err := l.kafka.Admin.ListTransactions(t.Context(), nil, nil)
	must(t, err)
	held, producer := []observation.PartitionID{{Topic: name}, {Topic: name, Index: 2}}, listed["holder"].ProducerID
	for user, want := range map[string]struct {
		pending observation.PendingCommit
		remedy  string
	}{
		kafkatest.Describer: {observation.PendingCommit{Partitions: held}, "Read on the topic __consumer_offsets"},
		kafkatest.Reader:    {observation.PendingCommit{Partitions: held, ProducerID: &producer}, "Describe on the transactional id"},
		"":                  {observation.PendingCommit{Partitions: held, ProducerID: &producer, TransactionalID: "holder"}, ""},
	} {
		o := l.observe(t, user, name, observation.Needs{Pending: true})
		remedy := remedyFor(o, observation.PartProducers)
		if diff := cmp.Diff(&want.pending, o.Details.Pending); diff != "" || !strings.Contains(remedy, want.remedy) || (remedy == "") != (want.remedy == "") {
			t.Errorf("user %q: %s%+v", user, diff, o.Gaps)
		}
		if p := o.Partitions[0]; p.Committed == nil || *p.Committed != 10 || len(p.Commits) != 1 || p.Commits[0].Offset != 10 || o.Lacks(observation.PartLag) {
			t.Errorf("user %q: a pending commit is no progress, and hides nothing: %+v %+v", user, p, o.Gaps)
		}
		if user != kafkatest.Describer && (o.History.Source != observation.FromOffsetsLog || o.Lacks(observation.PartHistory)) {
			t.Errorf("user %q: the offsets log was not read: %+v", user, o.Gaps)
		}
	}
	l.kafka.Commit(t, name, name, -1, 1)
	if p := l.observe(t, "", name, observation.Needs{}).Partitions[1]; !slices.ContainsFunc(p.Commits, func(c observation.Commit) bool { return c.Offset == 1 && !c.Standing }) {
		t.Errorf("the offsets log must be read past the open transaction: %+v", p.Commits)
	}
	end(kgo.TryCommit)
	kafkatest.Eventually(t, func() error {
		if o := l.observe(t, "", name, observation.Needs{Pending: true}); o.Details.Pending != nil || *o.Partitions[0].Committed != 90 {
			return fmt.Errorf("%+v", o.Details.Pending)
		}
		return nil
	})
}

// quotas has records of 1,000 bytes that are not compressed, in batches of 40, so that a fetch cuts the second one short.
func (l *lab) quotas(t *testing.T) {
	const name, size = "throttled", 1000
	l.kafka.CreateTopic(t, name, 2)
	producer, err := kgo.NewClient(kgo.SeedBrokers(l.kafka.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(41*size))
	must(t, err)
	defer producer.Close()
	records := kafkatest.Records(name, 1, 400, time.Hour, time.Minute)
	for _, r := range records {
		r.Value = make([]byte, size)
	}
	must(t, producer.ProduceSync(t.Context(), append(records, kafkatest.Records(name, 0, 50, time.Hour, time.Minute)...)...).FirstErr())
	l.kafka.Commit(t, name, name, 0, 0)
	member, err := kgo.NewClient(kgo.SeedBrokers(l.kafka.Plain), kgo.ClientID(name), kgo.ConsumerGroup(name), kgo.ConsumeTopics(name), kgo.DisableAutoCommit())
	must(t, err)
	defer member.Close()

	var entries []kadm.AlterClientQuotaEntry
	limit := func(kind, entity string, rate float64) {
		entries = append(entries, kadm.AlterClientQuotaEntry{
			Entity: kadm.ClientQuotaEntity{{Type: kind, Name: &entity}}, Ops: []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: rate}},
		})
	}
	limit("client-id", name, 9e6)
	limit("client-id", "another", 1)
	want := []observation.Quota{{Entity: `client-id "throttled"`, BytesPerSecond: 9e6, ClientID: name}}
	for rate := 1.0; rate <= 7; rate++ {
		limit("user", fmt.Sprint(rate), rate)
		want = append(want, observation.Quota{Entity: fmt.Sprintf(`user "%v"`, rate), BytesPerSecond: rate, OfUser: true})
	}
	_, err = l.kafka.Admin.AlterClientQuotas(t.Context(), entries)
	must(t, err)
	_, err = l.kafka.Admin.CreateACLs(t.Context(), kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:"+kafkatest.Describer).Clusters().Operations(kadm.OpDescribeConfigs))
	must(t, err)
	var o *observation.Observation
	kafkatest.Eventually(t, func() error {
		if o = l.observe(t, kafkatest.Describer, name, observation.Needs{Quotas: true}); len(o.Details.Quotas) == 0 || len(o.Group.Members) == 0 {
			return fmt.Errorf("%+v", o.Gaps)
		}
		return nil
	})
	if diff := cmp.Diff(want[:6], o.Details.Quotas); diff != "" || o.Details.Fetch != nil || !strings.Contains(remedyFor(o, observation.PartQuotas), "Read on the topic") {
		t.Errorf("%s%+v", diff, o.Gaps)
	}
	fetch := l.observe(t, "", name, observation.Needs{Quotas: true}).Details.Fetch
	if t.Logf("%+v", fetch); fetch == nil || fetch.RecordBytes < size || fetch.RecordBytes > 1.1*size || fetch.Leaders != 1 {
		t.Error("that is not the size of the records that lag most")
	}
}
