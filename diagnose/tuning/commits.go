package tuning

import "strings"

// fitCommits turns auto commit off only for code that commits: otherwise the next restart would replay or skip the topic.
func (t *tuner) fitCommits() {
	if strings.EqualFold(t.value(autoCommit), "false") {
		return
	}
	if !t.CommitsInCode {
		t.warn("Auto commit stays on. It is safe only while each batch is done before the next poll. To turn it off, first make the code " +
			"commit after the whole batch is processed, never before; then call again with commits_in_code.")
		return
	}
	t.set(autoCommit, false, true, "The code commits after each batch, so no timer needs to commit records that may not be done.")
	if reset := t.value(offsetReset); reset != "" && !strings.EqualFold(reset, "latest") {
		return
	}
	if t.pace.AllCommitted {
		t.set(offsetReset, "earliest", "latest", "Every partition has a valid commit, so nothing is replayed now, and a lost commit or a new partition will not skip records.")
	} else {
		t.warn("auto.offset.reset stays at latest: no live group shows a valid commit on every partition, so earliest could replay the topic.")
	}
}
