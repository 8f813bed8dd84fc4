package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/kafka/reader"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// findMissingTopics names the topics that a group is known to have read and no longer shows. With no error, Kafka drops the commits on a
// deleted topic and omits those on a topic that the user may not describe. Either would look like less lag.
func (c call) findMissingTopics(ctx context.Context, sessions []*Session, observations []*observation.Observation) {
	missing := make([]map[string]history.Topic, len(sessions))
	all := map[string]history.Topic{}
	for i, s := range sessions {
		missing[i] = s.followTopics(observations[i])
		maps.Copy(all, missing[i])
	}
	failure := c.client.ReadTopics(ctx, slices.Sorted(maps.Keys(all)))
	for i, o := range observations {
		for _, name := range slices.Sorted(maps.Keys(missing[i])) {
			switch err := cmp.Or(failure, c.client.Topic(name).Err); {
			case errors.Is(err, kerr.UnknownTopicOrPartition):
				gap.Note(o, observation.PartLag, "Topic "+quote.Name(name)+" has been deleted, with any records that were unread.")
			case err != nil:
				gap.Add(o, reader.HiddenTopic(name, err))
			case missing[i][name].Differs(c.client.Topic(name).ID):
				gap.Note(o, observation.PartLag, "Topic "+quote.Name(name)+" was recreated, and the group has no commit on it yet.")
			case !o.Lacks(observation.PartCommits):
				gap.Note(o, observation.PartTopics, "Topic "+quote.Name(name)+
					" is no longer counted: the group's commits on it were deleted or have expired.")
			}
		}
		if o.Group.State == observation.Empty && client.Denied(sessions[i].logErr) {
			const what = "The group has no members, so topics that this user lacks Describe on would be missed"
			gap.Add(o, gap.Of(observation.PartTopics, what, sessions[i].logErr, "Read on the topic "+offsetslog.Topic))
		}
	}
}

// followTopics remembers which topics the group shows, and gives those that it showed before and may still want.
func (s *Session) followTopics(o *observation.Observation) map[string]history.Topic {
	shown := map[string][16]byte{}
	for _, p := range o.Partitions {
		if info := s.client.Topic(p.Topic); info.Err == nil {
			shown[p.Topic] = info.ID
		}
	}
	known := s.recorder.Topics(o.At, shown)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if recreated := known[name].Recreated; !recreated.IsZero() && o.At.Sub(recreated) <= s.scope.LookBack {
			gap.Add(o, observation.Gap{
				Part: observation.PartTopics,
				Reason: "Topic " + quote.Name(name) + " was found recreated " + words.When(recreated, o.At) +
					". Any records that were unread are gone.",
			})
		}
	}
	if s.log != nil {
		for _, name := range s.log.Topics() {
			if _, found := known[name]; !found {
				known[name] = history.Topic{}
			}
		}
	}
	reads := o.Group.Reads()
	maps.DeleteFunc(known, func(name string, _ history.Topic) bool {
		_, isShown := shown[name]
		return isShown || !reads(name)
	})
	return known
}
