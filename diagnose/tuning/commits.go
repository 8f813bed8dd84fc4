package tuning

import (
	"slices"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/text/ref"
)

// fitCommits turns auto commit off only for code that commits: otherwise the next restart would replay or skip the topic.
func (t *tuner) fitCommits() {
	auto := t.Config[clients.AutoCommit]
	if !t.client.Has(clients.AutoCommit) || auto == "false" || auto == clients.Unknown || auto == "" && t.client.CommitsItself {
		return
	}
	if !t.CommitsInCode {
		first := "first make the code commit after the whole batch is processed, never before"
		if t.client.CommitsItself {
			first = "first make sure that the framework will commit in its place, after processing: a manual acknowledgement mode needs code that acknowledges"
		}
		t.warn("Auto commit stays on. It is safe only while each batch is done before the next poll. To turn it off, %s; then run this again with %s.", first, ref.CommitsInCode)
		return
	}
	t.set(clients.AutoCommit, false, "The code commits after each batch, so no timer needs to commit records that may not be done.")
	// librdkafka has three names for the end of the log.
	if !t.client.Has(clients.OffsetReset) || !slices.Contains([]string{"", "latest", "largest", "end"}, t.Config[clients.OffsetReset]) {
		return
	}
	if t.pace.AllCommitted {
		t.set(clients.OffsetReset, "earliest", "Every partition has a valid commit, so nothing is replayed now, and a lost commit or a new partition will not skip records.")
	} else {
		t.warn("%s stays as it is: no live group shows a valid commit on every partition, so earliest could replay the topic.", t.client.Name(clients.OffsetReset))
	}
}
