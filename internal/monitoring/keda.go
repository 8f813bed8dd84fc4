package monitoring

import (
	"fmt"
	"math"
	"slices"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

const (
	// defaultCapacity is 10 ms for each record, as with one call to a database.
	defaultCapacity = 100
	// defaultReplicas stands in for the partition count. KEDA itself asks for no more than there are.
	defaultReplicas = 6
	// shortestBacklog is how much work each replica may have waiting: less is gone before a new pod has joined.
	shortestBacklog = time.Minute
	// oneBatch is the default max.poll.records. A threshold below it scales on work in hand.
	oneBatch = 500
	// longestPeriod is the most that Kubernetes allows a scaling policy.
	longestPeriod = 30 * time.Minute
)

const scaledObjectFile = `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: %[1]s
spec:
  scaleTargetRef:
    name: %[1]s # REPLACE with the Deployment. The numbers are for one consumer in each pod.
  minReplicaCount: %[2]s
  maxReplicaCount: %[3]s
  advanced:
    horizontalPodAutoscalerConfig:
      # Each step is a rebalance, which raises the lag and so would call for the next step.
      behavior:
        scaleUp: # at most double, once the lag has stayed high for an interval, then let it settle
          stabilizationWindowSeconds: %[4]d
          policies:
          - {type: Percent, value: 100, periodSeconds: %[5]d}
        scaleDown: # slowly, and far enough apart not to look like a storm
          stabilizationWindowSeconds: %[6]d
          policies:
          - {type: Percent, value: 25, periodSeconds: %[6]d}
  triggers:
  - type: kafka # with TLS or SASL, add an authenticationRef
    metadata:
      bootstrapServers: %[7]s # REPLACE with the brokers as the pods reach them
      consumerGroup: %[8]s%[9]s
      # Total lag for each replica: %[10]s.
      lagThreshold: '%.0[11]f'
      allowIdleConsumers: 'false' # never more replicas than partitions
`

func (p *planner) keda() {
	cures := p.checkDiagnosis()
	t := timingOf(p.commitInterval())
	capacity, basis := p.capacity()
	// KEDA sees commits, so a replica that keeps up still shows up to one commit's worth of lag.
	backlog := max(shortestBacklog, 2*t.commitInterval)
	threshold, why := math.Ceil(capacity*backlog.Seconds()), fmt.Sprintf("%s of work at %s, %s", words.Duration(backlog), words.Rate(capacity), basis)
	if p.profile.RecordTime == 0 && threshold < oneBatch {
		threshold, why = oneBatch, "one batch, since the group has too little traffic to measure its capacity"
	}
	most, whyMost := p.mostReplicas()
	least, whyLeast := p.leastReplicas(most, cures)
	broker := "kafka:9092"
	if c := p.live.Coordinator; c != nil {
		broker = c.Address
	}
	// A step down is a departure, and one in every cycle of a storm would raise KafkaMemberChurn.
	poll, _, _ := p.timeouts()
	up, down := min(t.window, longestPeriod), min(max(2*t.window, stormCycle(poll)+2*time.Minute), longestPeriod)
	p.add("scaledobject.yaml", fmt.Sprintf(scaledObjectFile,
		scalar(p.slug()), fmt.Sprint(least, " # ", whyLeast), fmt.Sprint(most, " # ", whyMost),
		int(t.interval.Seconds()), int(up.Seconds()), int(down.Seconds()),
		scalar(broker), scalar(p.group), p.onlyTopic(), why, threshold))
	p.Summary += fmt.Sprintf("A KEDA ScaledObject with one replica per %s of lag: at least %d and at most %d. Set the lines marked REPLACE.",
		words.Count(int64(threshold), "record"), least, most)
	p.warn("Delete the alert KafkaFewerMembers, which would fire on every scale-down.")
}

// capacity is the records a second that one consumer gets through, and how that is known.
func (p *planner) capacity() (float64, string) {
	switch profile := p.profile; {
	case profile.RecordTime > 0:
		return words.Round(1 / profile.RecordTime.Seconds()), "measured on a member with a backlog"
	case profile.MemberRate > 0 && p.live.Storm == nil:
		p.assume("One consumer handles %s, the highest rate seen. Its real limit shows only during a backlog, so check again then.", words.Rate(profile.MemberRate))
		return words.Round(profile.MemberRate), "the highest rate seen for a member"
	}
	p.assume("One consumer handles %s. Scale lagThreshold by the real rate, or check again while the group works on a backlog.", words.Rate(defaultCapacity))
	return defaultCapacity, "assumed"
}

// byTopic holds the assignors that deal out each topic to the same first members, and the blank of an unknown one.
var byTopic = []string{"range", "stream", ""}

func (p *planner) mostReplicas() (int, string) {
	all, largest := 0, 0
	for _, partitions := range p.profile.Topics {
		all, largest = all+partitions, max(largest, partitions)
	}
	switch {
	case all == 0:
		p.assume("The topic has %d partitions. Set maxReplicaCount to the real number.", defaultReplicas)
		return defaultReplicas, "REPLACE with the partition count"
	case all > largest && p.live.Assignor == "range" && largest < max(2, len(p.live.LatestMembers)):
		p.warn("The range assignor keeps only %s busy on these topics. Change to the round-robin or the cooperative one first.",
			words.Count(largest, p.live.Kind.Live.Member))
	case all > largest && slices.Contains(byTopic, p.live.Assignor):
		return largest, "the partitions of the largest topic, which is all that the range assignor keeps busy"
	}
	return all, "one for each partition"
}

// leastReplicas keeps enough for the input. Once the lag is gone, KEDA would otherwise scale down until it is back.
func (p *planner) leastReplicas(most int, cures bool) (int, string) {
	profile := p.profile
	needed := p.verdict.ConsumersNeeded()
	if needed > most {
		p.warn("The input of %s needs %s, but the partitions allow only %d. %s gives the options.", words.Rate(profile.InputRate), words.Count(needed, "consumer"), most, ref.TuneConsumer)
	}
	if needed <= 1 || !cures {
		return 1, "an empty group would page, and its offsets would expire"
	}
	return min(needed, most), fmt.Sprintf("for the input of %s at 80%% load; lower it if that was a peak", words.Rate(profile.InputRate))
}

// onlyTopic names the topic where there is just one. Without it, KEDA sums every topic on which the group has commits.
func (p *planner) onlyTopic() string {
	if len(p.profile.Topics) == 1 {
		for topic := range p.profile.Topics {
			return "\n      topic: " + scalar(topic)
		}
	}
	if len(measure.TopicsOf(p.live.Stale)) > 0 {
		p.warn("The group has stale offsets on %s that it no longer reads. KEDA will count them as lag, and never scale down. %s says how to delete them.",
			words.Count(len(measure.TopicsOf(p.live.Stale)), "topic"), ref.DiagnoseGroup)
	}
	return ""
}

// curedByScaling holds the faults that more consumers cure, and those that only follow from the lag.
var curedByScaling = []string{"too-few-consumers", "retention-risk", "data-expired", "poll-interval-risk"}

// checkDiagnosis warns of a fault that scaling does not cure, and is then false.
func (p *planner) checkDiagnosis() bool {
	if p.live.Now.IsZero() {
		return true
	}
	if p.live.Manual {
		p.warn("This group assigns partitions itself, so added replicas do not share its work.")
	}
	if p.live.Kind.ThreadsAreTotal {
		p.warn("Added workers start no task: tasks.max bounds this connector, however many replicas there are.")
	} else if p.live.Kind.Live.Reads == clients.SideBySide {
		p.warn("This client works on all its partitions at once, so added replicas help only if it is short of CPU.")
	}
	d := p.verdict
	for _, f := range d.Findings {
		if f.Severity != "info" && !slices.Contains(curedByScaling, f.Code) {
			p.Summary = fmt.Sprintf("Scaling will not fix this group's current fault, %s. ", f.Code)
			p.warn("Scaling will not fix %s (%s): %s Deal with that first: see %s.", f.Code, f.Confidence, f.Message, ref.DiagnoseGroup)
			return false
		}
	}
	if d.Status == rule.StatusUnknown && !d.KeepsUp {
		p.warn("The diagnosis is UNKNOWN, so scaling may not be the cure: see %s.", ref.DiagnoseGroup)
	}
	return true
}
