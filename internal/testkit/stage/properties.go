//go:build kafka

package stage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// recordBytes is a value with its share of the headers, which for a record alone in its batch are 70 bytes.
const recordBytes = valueBytes + 40

// properties are the lines of a consumer's file. Member.java explains those that begin with "member.".
type properties []string

func (p *properties) set(key string, value any) {
	switch v := value.(type) {
	case time.Duration:
		value = v.Milliseconds()
	case time.Time:
		value = v.UnixMilli()
	}
	*p = append(*p, fmt.Sprint(key, "=", value))
}

// properties are for a member that starts now.
func (r *Run) properties(number int, seed int64) []string {
	var topics []string
	for i, topic := range r.Topics {
		if topic.Readers == nil || slices.Contains(topic.Readers, number) {
			topics = append(topics, r.TopicName(i))
		}
	}
	p := &properties{}
	p.set("member.topics", strings.Join(topics, ","))
	p.set("member.seed", seed)
	r.setGroup(p, number)
	r.setClient(p, number)
	r.setWork(p, number)
	r.setFaults(p, number)
	return *p
}

func (r *Run) setGroup(p *properties, number int) {
	p.set("group.id", r.Kind)
	p.set("max.poll.interval.ms", r.Group.PollInterval)
	if r.Group.Protocol == scenario.KIP848 {
		p.set("group.protocol", "consumer") // the broker sets the session timeout and the heartbeat
		return
	}
	p.set("session.timeout.ms", r.Group.SessionTimeout)
	p.set("heartbeat.interval.ms", r.Group.Heartbeat)
	switch {
	case r.Group.Protocol == scenario.Static:
		p.set("group.instance.id", fmt.Sprint(r.Kind, "-", number))
	case r.Group.Protocol == scenario.Cooperative && r.Client.Library == scenario.Java:
		p.set("partition.assignment.strategy", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor")
	case r.Group.Protocol == scenario.Cooperative:
		p.set("partition.assignment.strategy", "cooperative-sticky")
	}
}

func (r *Run) setClient(p *properties, number int) {
	c := r.Client
	p.set("auto.offset.reset", "earliest")
	p.set("allow.auto.create.topics", false) // or a member would bring a deleted topic back
	p.set("max.partition.fetch.bytes", c.FetchRecords*recordBytes)
	p.set("enable.auto.commit", c.AutoCommit)
	if c.AutoCommit {
		p.set("auto.commit.interval.ms", c.CommitInterval)
	} else {
		p.set("member.commit.every.ms", c.CommitInterval)
	}
	if slices.ContainsFunc(r.Topics, func(t scenario.Topic) bool { return t.Producer.Transactions != nil }) {
		p.set("isolation.level", "read_committed")
	}
	if c.Library == scenario.Librdkafka {
		p.set("member.batch", c.MaxPollRecords)
		if r.Work.Delay > 0 || r.Work.Poison != nil {
			p.set("enable.auto.offset.store", false) // or a record that is held back would be committed
		}
		return
	}
	p.set("max.poll.records", c.MaxPollRecords)
	if r.Operators.PerRequest == nil {
		// Java numbers the consumers of a process. A service's own process would start from 1 at each restart.
		p.set("client.id", fmt.Sprintf("consumer-%s-%d", r.Kind, number+1))
	}
}

func (r *Run) setWork(p *properties, number int) {
	w := r.Work
	p.set("member.record.ms", float64(w.PerRecord)/float64(time.Millisecond))
	p.set("member.noise", w.Noise)
	if w.SlowRecords != nil {
		p.set("member.slow.one.in", w.SlowRecords.OneIn)
		p.set("member.slow.ms", w.SlowRecords.Takes)
	}
	if w.Latency != nil && names(w.Latency.Member, number) {
		p.set("member.latency.at", r.Zero.Add(w.Latency.At))
		p.set("member.latency.factor", w.Latency.Factor)
	}
	if w.SinkRate > 0 {
		p.set("member.sink.rate", w.SinkRate)
	}
	if w.Delay > 0 {
		p.set("member.delay.ms", w.Delay)
	}
	if cron := r.Operators.Cron; cron != nil {
		p.set("member.linger.ms", cron.Linger)
	}
	if r.Operators.PerRequest != nil {
		p.set("member.one.batch", true)
	}
}

func (r *Run) setFaults(p *properties, number int) {
	w := r.Work
	if w.Poison != nil && w.Poison.Crashes {
		p.set("member.crashes", true)
	}
	if w.Hang != nil && names(w.Hang.Member, number) {
		p.set("member.hang.at", r.Zero.Add(w.Hang.At))
		if w.Hang.Polls {
			p.set("member.hang.polls", true)
		}
	}
	if w.Seek != nil && r.age() < w.Seek.At {
		p.set("member.seek.at", r.Zero.Add(w.Seek.At))
		p.set("member.seek.topic", r.TopicName(0))
		p.set("member.seek.partition", w.Seek.Partition)
		p.set("member.seek.records", w.Seek.Records)
	}
}
