package review

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
	"kafkalag/internal/tuning"
)

// leastMsPerRecord is about one call to a database or another service. A batch that leaves a record less fits only work that makes no call.
const leastMsPerRecord = 10

type consumer struct {
	*service.Service
	Facts
}

func (c consumer) review() (found []Finding) {
	for _, invalid := range c.Invalid {
		found = append(found, doesNotStart.at([]observation.Location{invalid.Location}, "%s.", strings.TrimSuffix(invalid.Message, ".")))
	}
	for _, unread := range c.Unread {
		found = append(found, unreadKey.at([]observation.Location{unread.Location}, "%s", unread.Message))
	}
	if c.Values != nil {
		found = slices.Concat(found, c.tuned(), c.surplus(), c.commits())
	}
	for i, f := range found {
		found[i] = f.inDoubt(c.Doubt(f.Locations[0]))
	}
	return found
}

func (c consumer) places(keys ...string) []observation.Location { return list.Map(keys, c.Locate) }

// tuned takes from a plan the changes that cure a fault, each kind with a diff of its own.
// Only the plan knows whether anything, a storm included, gave the time per record.
func (c consumer) tuned() (found []Finding) {
	in := tuning.Input{Client: c.Client.ID, Version: c.Version, Doubtful: c.Doubtful, Config: c.Values, MsPerRecord: c.MsPerRecord}
	in.Live, in.Variant, in.WholeFile, in.SharesGroup = c.Live, c.Client, true, c.Live != nil && c.SharesGroup()
	plan, err := tuning.Tune(in, c.Audience)
	if err != nil {
		return []Finding{batchTooLong.at(c.places(clients.MaxPollInterval), "No setting allows for this: %v.", err)}
	}
	for _, rule := range Rules {
		places, sentences := []observation.Location{}, []string{}
		mends := func(s tuning.Setting) bool { return tuning.FaultOf(s) == rule.Code }
		set, remove := list.Filter(plan.Settings, mends), list.Filter(plan.Remove, mends)
		for i, s := range slices.Concat(set, remove) {
			action := "Remove " + c.Name(s.PlainKey) + "."
			if places = append(places, c.Locate(s.PlainKey)); i < len(set) {
				action = "Set " + c.Name(s.PlainKey) + "=" + s.Value + "."
			}
			if !slices.Contains(sentences, s.Reason) {
				sentences = append(sentences, s.Reason)
			}
			sentences = append(sentences, action)
		}
		if len(places) > 0 {
			found = append(found, c.withPatch(rule.at(places, "%s", strings.Join(sentences, " ")), func(patch *service.Patch) {
				for _, s := range set {
					patch.Set(s.PlainKey, s.PlainValue)
				}
				for _, s := range remove {
					patch.Remove(s.PlainKey)
				}
			}))
		}
	}
	if drift := tuning.Drift(plan); len(drift) > 0 {
		found = append(found, notDeployed.at(c.places(clients.GroupID), "%s", strings.Join(drift, " ")))
	}
	if plan.MsPerRecord == 0 {
		found = append(found, c.tightBatch()...)
	}
	return found
}

// withPatch leaves the work until the finding is known to be reported, since many listeners can share one.
func (c consumer) withPatch(f Finding, change func(*service.Patch)) Finding {
	f.changes = func() service.Changes {
		patch := c.NewPatch()
		change(patch)
		return patch.Changes()
	}
	return f
}

// number is zero where the files leave it to something else.
func (c consumer) number(key string) int {
	if text, set := c.Values[key]; set {
		n, _ := strconv.Atoi(text)
		return n
	}
	return c.Client.Settings[key].Default
}

// tightBatch stands in for tuning where the time per record is unknown.
func (c consumer) tightBatch() []Finding {
	batch, interval := c.number(clients.MaxPollRecords), c.number(clients.MaxPollInterval)
	if c.Client.PollsWithinBatch || batch <= 0 || interval == 0 || interval/batch >= leastMsPerRecord {
		return nil
	}
	return []Finding{batchTooLong.at(c.places(clients.MaxPollRecords, clients.MaxPollInterval), "%s", c.Audience.Sprintf(
		"A batch of %s must end within %s ms, which leaves each %s ms: less than one call to a database. Lower %s, or pass the measured time as %s.",
		words.Count(batch, "record"), words.Number(interval), words.Number(float64(interval)/float64(batch)), c.Name(clients.MaxPollRecords), ref.MsPerRecord))}
}

// surplus takes an autoscaler at its maximum.
func (c consumer) surplus() []Finding {
	partitions := cmp.Or(c.Facts.Partitions, c.Service.Partitions())
	if c.Live != nil {
		partitions = cmp.Or(len(c.Live.Group.Read), partitions)
	}
	instanceKey := clients.Replicas
	if c.Values[clients.MaxReplicas] != "" {
		instanceKey = clients.MaxReplicas
	}
	instances, threads := max(1, c.number(instanceKey)), max(1, c.number(clients.Threads))
	if c.StopsAtPartitions() {
		instances = max(1, min(instances, partitions))
	}
	// Kafka Streams has a task for each partition of each subtopology, and standbys besides.
	if partitions == 0 || instances*threads <= partitions || c.Client.PollsWithinBatch || c.Client.Live.Reads == clients.Shared {
		return nil
	}
	key, value := clients.Threads, partitions/instances
	if value == 0 {
		key, value = instanceKey, max(1, partitions/threads)
	}
	patch := func(patch *service.Patch) {
		if key == clients.MaxReplicas && c.number(clients.MinReplicas) > value {
			patch.Set(clients.MinReplicas, strconv.Itoa(value))
		}
		patch.Set(key, strconv.Itoa(value))
	}
	return []Finding{c.withPatch(tooManyConsumers.at(c.places(key),
		"%s × %s make %s for %s. The surplus is idle, and still joins each rebalance. Set %s=%d.",
		words.Count(instances, "instance"), words.Count(threads, "thread"), words.Count(instances*threads, "consumer"), words.Count(partitions, "partition"), c.Name(key), value), patch)}
}

func (c consumer) commits() []Finding {
	auto, client := c.Values[clients.AutoCommit], c.Client
	lose := func(key, format string, args ...any) []Finding {
		return []Finding{losesRecords.at(c.places(key), format, args...)}
	}
	switch isOn := auto == "" || auto == "true"; {
	case c.Values[clients.Tolerance] == "all" && c.Values[clients.DeadLetterTopic] == "":
		return lose(clients.Tolerance, "With errors.tolerance=all and no dead-letter topic, a record that cannot be converted is dropped. Set %s.", clients.DeadLetterTopic)
	case client.PollsAhead && auto == "true":
		const risk = "This framework polls again before the last batch is done, so auto commit passes records that a crash then loses."
		if !c.FrameworkCommits() {
			return lose(clients.AutoCommit, "%s Do not remove %s yet: %s, so a restart would skip or replay the topic. "+
				"First have the framework commit each record after it is processed.",
				risk, c.Name(clients.AutoCommit), cmp.Or(c.NeedsAutoCommit(), "no code in the module is seen to commit"))
		}
		patch := func(patch *service.Patch) { patch.Remove(clients.AutoCommit) }
		return []Finding{c.withPatch(lose(clients.AutoCommit, "%s Remove %s, and the framework commits.", risk, c.Name(clients.AutoCommit))[0],
			patch)}
	case client.CommitsItself || c.Assumed || !c.MayConsume():
	case client.StoresEarly && isOn && cmp.Or(c.Values[clients.AutoStore], "true") == "true" && !c.MayInherit():
		return lose(clients.AutoCommit, "librdkafka marks a record for auto commit as it hands it over, so a crash during processing loses it. "+
			"Set %s=false, and store each offset after processing.", clients.AutoStore)
	case auto == "false" && !c.MayCommit():
		return lose(clients.AutoCommit, "Auto commit is off and no code in the module commits, so a restart skips or replays the topic. Commit after each batch is processed.")
	case c.Values[clients.AutoStore] == "false" && !c.MayStore():
		return lose(clients.AutoStore, "Offsets are not stored automatically and no code in the module stores them, so a restart skips or replays the topic. Store each offset after processing.")
	}
	return nil
}
