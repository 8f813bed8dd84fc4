package tuning

import (
	"cmp"
	"fmt"

	"kafkalag/internal/clients"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// A size is a number of instances, each with so many consumer threads.
type size struct{ instances, threads int }

func (s size) consumers() int { return s.instances * s.threads }

func (s size) String() string {
	return fmt.Sprintf("%s × %s = %s", words.Count(s.instances, "instance"), words.Count(s.threads, "thread"), words.Count(s.consumers(), "consumer"))
}

// instanceKey is the setting that bounds the instances, or blank. An autoscaler overrides the replicas.
func (t *tuner) instanceKey() string {
	for _, key := range []string{clients.MaxReplicas, clients.Replicas} {
		if _, set := t.Config[key]; set {
			return key
		}
	}
	return ""
}

// floorKey is the setting that gives the instances which are sure to run. A consumer that waits for its sink never meets a CPU target.
func (t *tuner) floorKey() string {
	if _, set := t.Config[clients.MinReplicas]; set {
		return clients.MinReplicas
	}
	return t.instanceKey()
}

// present is the group's largest size as the files have it.
func (t *tuner) present() size { return t.sizeBy(t.instanceKey()) }

// sizeBy takes the instances from a setting. The live members stand in for those that the files do not give.
func (t *tuner) sizeBy(key string) size {
	now := size{t.configured(key), max(1, t.configured(clients.Threads))}
	if t.client.ThreadsAreTotal {
		now.instances = 1
	} else if now.instances == 0 && t.Config[key] != "0" && t.Live != nil {
		hosts := map[string]bool{}
		for _, m := range t.Live.Group.LatestMembers {
			hosts[m.Host] = true
		}
		now.instances = max(len(hosts), len(t.Live.Group.LatestMembers)/now.threads)
	}
	return size{max(1, now.instances), now.threads}
}

// wanted is how many consumers the diff should run, or zero. Without a rate or a deadline to size for, it is what the diagnosis advises.
func (t *tuner) wanted() int {
	switch {
	case t.found(sinkSaturated) != nil:
		return t.Live.ScaleTo()
	case t.TargetRate > 0 || t.DrainWithin > 0:
		return t.consumers
	case t.found(tooFewConsumers) == nil || t.consumers == 0:
		return 0
	}
	next := t.Live.ScaleTo()
	if next < min(t.consumers, t.livePartitions) {
		t.plan.lead = append(t.plan.lead, t.Sprintf("Go to %s first, since the sink may be the limit; %s then says whether throughput rose.",
			words.Count(next, "consumer"), ref.VerifyFix))
	}
	return next
}

// ScaleByHand is how many consumers a person must run, where no setting brings the service to them. Otherwise it is zero.
func (p Plan) ScaleByHand() int { return p.scaleByHand }

// scaleBack undoes a step that bought nothing, by the number that the step must have raised.
func (t *tuner) scaleBack(want int) {
	const reason = "More than %s only add load to a saturated sink."
	now, instances, count := t.present(), t.instanceKey(), words.Count(want, "consumer")
	switch {
	case now.consumers() <= want:
	case t.configured(instances) > 1 && want%now.threads == 0 && !t.client.ThreadsAreTotal:
		t.current[instances] = now.instances
		if least := t.configured(clients.MinReplicas); least > want/now.threads {
			t.current[clients.MinReplicas] = least
			t.set(clients.MinReplicas, want/now.threads, "The autoscaler's minimum may not be above its maximum.")
		}
		t.set(instances, want/now.threads, reason, count)
	case t.configured(clients.Threads) > 1 && want%now.instances == 0:
		t.current[clients.Threads] = now.threads
		t.set(clients.Threads, want/now.instances, reason, count)
	default:
		t.plan.scaleByHand = want
		t.warn("Scale back to %s by hand: the others only add load to a saturated sink.", count)
	}
}

// scale raises the threads or the instances until they meet the need, and never past the partitions.
func (t *tuner) scale() {
	threads, hasThreads := t.Config[clients.Threads]
	wanted := t.wanted()
	if t.Config == nil || wanted == 0 {
		return
	}
	if t.found(sinkSaturated) != nil {
		t.scaleBack(wanted)
		return
	}
	now, most := t.sizeBy(t.floorKey()), cmp.Or(t.Partitions, t.livePartitions, mostConsumers)
	if t.client.Live.Reads == clients.Shared {
		most = mostConsumers
	}
	want, instances := min(wanted, most), t.floorKey()
	switch {
	case threads == clients.Unknown:
		t.plan.scaleByHand = want
		t.warn("The diff does not scale the service, because its files do not give one number of consumer threads. It needs %s in all.", words.Count(want, "consumer"))
		return
	case now.consumers() >= want:
		if t.Live != nil && len(t.Live.Group.LatestMembers) < want {
			t.warn("The files already allow %s, but the group has %s. Deploy them, or find why the others do not run.", now, words.Count(len(t.Live.Group.LatestMembers), "member"))
		}
		return
	case !hasThreads && t.Config[instances] == clients.Unknown:
		t.plan.scaleByHand = want
		t.warn("The diff does not scale the service, because its files do not give the number of instances. Run %s.",
			words.Count(want, "consumer"))
		return
	case !hasThreads && instances == "":
		t.plan.scaleByHand = want
		t.warn("The diff does not scale the service: this client has one consumer in each instance, "+
			"and no Deployment or Compose service sets its replicas. Run %s.", words.Count(want, "consumer"))
		return
	}
	// More threads would also multiply all that an autoscaler adds.
	threadsFirst := threads != "" && t.instanceKey() != clients.MaxReplicas
	planned := now.grown(want, most, hasThreads, instances != "" && t.Config[instances] != clients.Unknown, threadsFirst)
	if planned.consumers() < want {
		t.plan.scaleByHand = want
		t.warn("With these instances, any more than %s would pass the %s. The group needs %s.", planned, words.Count(most, "partition"), words.Count(want, "consumer"))
	}
	reason := fmt.Sprintf("%s. The need is %d.", planned, t.plan.ConsumersNeeded)
	if t.client.ThreadsAreTotal {
		reason = fmt.Sprintf("Each task is one consumer. The need is %d.", t.plan.ConsumersNeeded)
	}
	if planned.instances != now.instances {
		t.raiseInstances(now.instances, planned.instances, reason)
	}
	if planned.threads != now.threads {
		t.current[clients.Threads] = now.threads
		t.cure(tooFewConsumers, clients.Threads, planned.threads, "%s", reason)
		t.noteThreads(instances == "" && t.Live == nil)
	}
}

func (t *tuner) raiseInstances(now, planned int, reason string) {
	key := t.floorKey()
	if key == clients.MinReplicas {
		reason += " An autoscaler is sure to run only its minimum."
	}
	if most := t.configured(clients.MaxReplicas); key == clients.MinReplicas && most > 0 && most < planned {
		t.current[clients.MaxReplicas] = most
		t.cure(tooFewConsumers, clients.MaxReplicas, planned, "The autoscaler's maximum may not be below its minimum.")
	}
	t.current[key] = now
	t.cure(tooFewConsumers, key, planned, "%s", reason)
}

func (t *tuner) noteThreads(assumesOneInstance bool) {
	if t.client.SharedByThreads != "" {
		t.warn("The threads of an instance share %s, which must be thread-safe.", t.client.SharedByThreads)
	}
	if assumesOneInstance && !t.client.ThreadsAreTotal {
		t.warn("One instance is assumed, since no Deployment or Compose service sets its replicas. With more, divide the threads among them.")
	}
}

// grown changes one number if that is enough, else both. Failing that, it comes as close as the partitions allow.
func (s size) grown(want, most int, threads, instances, threadsFirst bool) size {
	var options []size
	if instances {
		options = append(options, size{ceilDiv(want, s.threads), s.threads})
	}
	if more := (size{s.instances, ceilDiv(want, s.instances)}); threads && threadsFirst {
		options = append([]size{more}, options...)
	} else if threads {
		options = append(options, more)
	}
	for each := want / s.instances; threads && instances && each > 0; each-- {
		options = append(options, size{ceilDiv(want, each), each})
	}
	for _, option := range options {
		if option.consumers() <= most {
			return option
		}
	}
	if threads {
		return size{s.instances, most / s.instances}
	} else if instances {
		return size{most / s.threads, s.threads}
	}
	return s
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
