package tuning

import (
	"slices"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// unconfirmed is the purpose of a change that would be a cure, if the live group ran these files.
const unconfirmed = "unconfirmed"

// keepToTheCure leaves what is only good practice out of an incident's diff, so that the deploy shows what the cure did.
func (t *tuner) keepToTheCure() {
	if t.plan.Finding == "" || t.WholeFile || t.Config == nil {
		return
	}
	var deferred []string
	canWait := func(s Setting) bool {
		isAsked := isSize(s) || t.CommitsInCode && (s.PlainKey == clients.AutoCommit || s.PlainKey == clients.OffsetReset)
		curesAny := slices.ContainsFunc(t.faults, func(f rule.Finding) bool { return t.cures(s, f.Code) }) ||
			s.fault == LateHeartbeat && t.found(rebalanceStorm) != nil // one lost heartbeat would start it again
		breaksDeploy := s.fault == DoesNotStart || s.fault == SessionOutOfRange || s.fault == DuplicateInstanceID ||
			s.fault == PollIntervalRisk && t.batchOverruns()
		if isAsked || curesAny || breaksDeploy || s.PlainKey == clients.Strategy {
			return false
		}
		deferred = append(deferred, s.Key)
		return true
	}
	t.plan.Settings, t.plan.Remove = slices.DeleteFunc(t.plan.Settings, canWait), slices.DeleteFunc(t.plan.Remove, canWait)
	if len(deferred) > 0 {
		t.later = append(t.later, t.Sprintf("After the incident, run %s again for %s, which this diff leaves alone.",
			ref.TuneConsumer, words.Series(deferred, len(deferred))))
	}
}

// batchOverruns is true where a member would be evicted by the first full batch of the backlog.
func (t *tuner) batchOverruns() bool {
	if t.client.Live.Reads == clients.Shared { // its limit is the record lock, which is far shorter
		return true
	}
	work := t.speed.ms * float64(max(1, t.current[clients.MaxPollRecords]))
	return slices.ContainsFunc(t.client.Limits, func(key string) bool { return work > float64(t.current[key]) })
}

func isInstances(s Setting) bool {
	return s.PlainKey == clients.Replicas || s.PlainKey == clients.MinReplicas || s.PlainKey == clients.MaxReplicas
}

func isSize(s Setting) bool { return isInstances(s) || s.PlainKey == clients.Threads }

// putDriftFirst calls nothing a cure where the live group does not run what the files say.
func (t *tuner) putDriftFirst() {
	if len(t.plan.drift) == 0 {
		return
	}
	t.plan.Warnings = slices.Concat(t.plan.drift, list.Filter(t.plan.Warnings, func(w string) bool {
		return !slices.Contains(t.plan.drift, w)
	}))
	for _, changes := range [][]Setting{t.plan.Settings, t.plan.Remove} {
		for i := range changes {
			if changes[i].Purpose == Cure {
				changes[i].Purpose = unconfirmed
			}
		}
	}
}
