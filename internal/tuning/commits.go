package tuning

import (
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/text/ref"
)

// fitCommits turns auto commit off only for code that commits: otherwise the next restart would replay or skip the topic.
func (t *tuner) fitCommits() {
	auto := t.Config[clients.AutoCommit]
	if !t.client.Has(clients.AutoCommit) || auto == "false" || auto == clients.Unknown || auto == "" && t.client.CommitsItself {
		return
	}
	if mode := t.Config[clients.AckMode]; auto == "true" && strings.HasPrefix(mode, "manual") {
		t.cure(DoesNotStart, clients.AutoCommit, false, "Spring refuses to start a listener with auto commit and a manual ack mode.")
		return
	}
	if t.NeedsAutoCommit != "" {
		t.warn("Auto commit stays on, and can lose records: %s. First have the framework commit each record after it is processed.", t.NeedsAutoCommit)
		return
	}
	if t.client.StoresEarly && !t.CommitsInCode {
		if t.Config[clients.AutoStore] != "false" {
			t.warn("Auto commit stays on, and can lose a record: librdkafka marks it for commit as it hands it over. It is safe only with %s=false and code that stores each offset after processing. "+
				"Alternative: make the code commit after processing, then run this again with %s.", clients.AutoStore, ref.CommitsInCode)
		}
		return
	}
	if !t.CommitsInCode {
		first := "first make the code commit after the whole batch is processed, never before"
		if t.client.CommitsItself {
			first = "first make sure that the framework will commit in its place, after processing: in a manual acknowledgement mode, the code must acknowledge each record"
		}
		t.warn("Auto commit stays on. It is safe only if each batch is fully processed before the next poll. To turn it off, %s; then run this again with %s.", first, ref.CommitsInCode)
		return
	}
	t.set(clients.AutoCommit, false, "The code commits after each batch. Auto commit could commit records that are not yet processed.")
	// librdkafka has three names for the end of the log.
	if !t.client.Has(clients.OffsetReset) || !slices.Contains([]string{"", "latest", "largest", "end"}, t.Config[clients.OffsetReset]) {
		return
	}
	if t.profile.AllCommitted {
		t.set(clients.OffsetReset, "earliest", "With earliest, a lost offset or a new partition skips no records. Nothing is replayed now, since every partition has a valid committed offset.")
	} else {
		t.warn("%s is not changed: earliest could replay the topic, since not every partition is known to have a committed offset.", t.client.Name(clients.OffsetReset))
	}
}
