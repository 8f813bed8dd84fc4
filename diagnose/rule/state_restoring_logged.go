package rule

import (
	"fmt"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

var restoreLogged = Rule{
	Code: stateRestoring.Code, Explains: stateRestoring.Explains,
	Signal: "Or its log reports a restore in progress, up to now.",
	Check:  checkRestoreLogged,
}

func checkRestoreLogged(g Group) Answer {
	r := g.Logged.Repeating(observation.LogRestoring, observation.LogRestored)
	last := r.Last
	if r.Lasted < measure.ShortPause || last.Unrestored == 0 || g.Known.History && g.Copes() {
		return ruledOut
	}
	f := newFinding(StatusWarn, "Kafka Streams is restoring state from its changelogs, and its tasks process nothing until that ends.")
	f.note("A thread has %s left to restore, at %s.", records(last.Unrestored), LogLine(last.LogPlace))
	f.number("restore_records", float64(last.Unrestored))
	wait := "Wait for the restore to end"
	// The lines of several threads cannot be told apart, and only those of one fall steadily.
	reports, steady := list.Last(g.Logged.Of(observation.LogRestoring), r.Count), true
	for i := 1; i < len(reports); i++ {
		steady = steady && reports[i].Unrestored < reports[i-1].Unrestored
	}
	if steady {
		seconds := r.Lasted * float64(last.Unrestored) / float64(reports[0].Unrestored-last.Unrestored)
		wait += fmt.Sprintf(": about %s more", Span(seconds))
		f.number("restore_seconds_left", seconds)
	}
	return holds(adviseOnRestore(f, wait))
}
