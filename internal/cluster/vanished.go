package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/diagnose"
	"kafkalag/internal/quote"
	"kafkalag/internal/words"
)

// findVanished names the topics that a group is known to have read and no longer shows. Kafka drops the commits
// on a deleted topic, and keeps back those on a hidden one, without a word: either would pass for less lag.
func (c *client) findVanished(ctx context.Context, studies []*study, observations []*diagnose.Observation) {
	vanished := make([][]string, len(studies))
	for i, s := range studies {
		vanished[i] = s.followTopics(observations[i])
	}
	if c.readTopics(ctx, slices.Compact(slices.Sorted(slices.Values(slices.Concat(vanished...))))) != nil {
		return
	}
	for i, o := range observations {
		for _, name := range vanished[i] {
			switch err := c.topics[name].err; {
			case errors.Is(err, kerr.UnknownTopicOrPartition):
				addGap(o, diagnose.Gap{Part: diagnose.PartLag, Reason: "Topic " + quote.Name(name) + " has been deleted, with any records that were unread."})
			case err != nil:
				addGap(o, hiddenTopic(name, err))
			}
		}
	}
}

func hiddenTopic(name string, err error) diagnose.Gap {
	return gap(diagnose.PartLag, "Topic "+quote.Name(name)+" is left out", err, "Describe on the topic")
}

// followTopics remembers which topics the group shows, and gives those that it showed before and may still want.
func (s *study) followTopics(o *diagnose.Observation) []string {
	shown := map[string][16]byte{}
	for _, p := range o.Partitions {
		if info := s.client.topics[p.Topic]; info.err == nil {
			shown[p.Topic] = info.id
		}
	}
	known := s.recorder.Topics(o.At, shown)
	names := slices.Sorted(maps.Keys(known))
	for _, name := range names {
		if anew := known[name].MadeAnew; !anew.IsZero() && o.At.Sub(anew) <= s.scope.LookBack {
			addGap(o, diagnose.Gap{
				Part:   diagnose.PartTopics,
				Reason: "Topic " + quote.Name(name) + " was deleted and made anew, as noticed " + words.Duration(o.At.Sub(anew)) + " ago. Any records that were unread are gone.",
			})
		}
	}
	if s.log != nil {
		names = append(names, s.log.Topics()...)
	}
	reads := o.Group.Reads()
	return slices.DeleteFunc(names, func(name string) bool {
		_, isShown := shown[name]
		return isShown || !reads(name)
	})
}
