package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/source/offsetslog"
)

const (
	// StudiedGroups is how many of a survey's first groups get a closer look, as long as they have
	// no more than studiedPartitions between them and it is done within studyTime.
	StudiedGroups     = 64
	studiedPartitions = 2000
	studyTime         = 3 * time.Second
)

// A Survey is many groups, the one that needs attention most first.
type Survey struct {
	Groups []Surveyed
	// Gaps are those of the listing itself.
	Gaps []observation.Gap
}

// Surveyed is one look at a group, or a closer one where the offsets log could be read.
type Surveyed struct {
	*observation.Observation
	rule.Glance
}

// List gives the groups that the brokers list, without members.
func (c *Cluster) List(ctx context.Context) ([]observation.Group, error) {
	client, err := connect(c.settings)
	if err != nil {
		return nil, err
	}
	defer client.close()
	return client.listGroups(ctx)
}

// Survey looks at the groups whose id contains filter, in any case, in a bounded number of requests to each broker.
func (c *Cluster) Survey(ctx context.Context, filter string, scope Scope) (Survey, error) {
	client, err := connect(c.settings)
	if err != nil {
		return Survey{}, err
	}
	defer client.close()
	if err := client.greet(ctx); err != nil {
		return Survey{}, err
	}
	listed, listErr := client.listGroups(ctx)
	if listErr != nil && len(listed) == 0 {
		return Survey{}, client.route.Explain(listErr)
	}
	listed = slices.DeleteFunc(listed, func(g listedGroup) bool { return !strings.Contains(strings.ToLower(g.ID), strings.ToLower(filter)) })
	var observations []*observation.Observation
	for _, l := range client.describeAll(ctx, listed) {
		observations = append(observations, l.observation())
	}
	if err := client.measure(ctx, observations); err != nil {
		return Survey{}, err
	}
	var survey Survey
	if listErr = cmp.Or(listErr, client.lostCoordinator()); listErr != nil {
		survey.Gaps = append(survey.Gaps, gap(observation.PartMembers, "Groups may be missing, since a broker seems to be down", listErr, "Describe on the groups"))
	}
	client.newDating(0).findMarkers(ctx, observations)
	client.readTopicSettings(ctx, observations)
	client.readExpiry(ctx, observations)
	for _, o := range observations {
		survey.Groups = append(survey.Groups, Surveyed{o, rule.GlanceAt(ctx, o)})
	}
	survey.rank()
	client.studyFirst(ctx, survey.Groups, scope)
	survey.rank()
	return survey, ctx.Err()
}

func (s Survey) rank() {
	slices.SortStableFunc(s.Groups, func(a, b Surveyed) int { return a.Compare(b.Glance) })
}

// lostCoordinator is an error if a broker may be down with groups that no other has taken over. Where the
// offsets log is hidden, a lost replica of any topic is the only sign.
func (c *client) lostCoordinator() error {
	hidden := c.topics[offsetslog.Topic].err != nil
	for name, info := range c.topics {
		for _, r := range info.degraded {
			if hidden || name == offsetslog.Topic && !r.HasLeader {
				return kerr.BrokerNotAvailable
			}
		}
	}
	return nil
}

// describeAll gives a look at each group, in their order.
func (c *client) describeAll(ctx context.Context, listed []listedGroup) []look {
	byType := map[observation.GroupType][]listedGroup{}
	for _, g := range listed {
		byType[g.Type] = append(byType[g.Type], g)
	}
	described := map[observation.GroupType]map[string]look{}
	for kind, groups := range byType {
		described[kind] = c.describe(ctx, kind, groups)
	}
	looks := make([]look, len(listed))
	for i, g := range listed {
		if looks[i] = described[g.Type][g.ID]; looks[i].err != nil {
			looks[i].group, looks[i].group.Members = g, nil
		}
	}
	return looks
}

// studyFirst observes the first groups all at once, with their past from the offsets log. One that it cannot keeps its first look.
func (c *client) studyFirst(ctx context.Context, ranked []Surveyed, scope Scope) {
	ctx, cancel := context.WithTimeout(ctx, studyTime)
	defer cancel()
	scope.Lookups = firstRound(scope.Lookups)
	var groups []listedGroup
	rows, partitions := map[string]*Surveyed{}, 0
	for i := range ranked[:min(len(ranked), StudiedGroups)] {
		row := &ranked[i]
		if _, found := c.offsetsPartition(row.Group.ID); found && logApplies(row.Group) == nil && partitions+len(row.Partitions) <= studiedPartitions {
			groups, rows[row.Group.ID], partitions = append(groups, row.Group), row, partitions+len(row.Partitions)
		}
	}
	var studies []*study
	looks := c.describeAll(ctx, groups)
	logs := c.readTails(ctx, groups, scope.LookBack) // after the look, so that they have the record of every member that was seen
	for _, l := range looks {
		if log := logs[l.group.ID]; log != nil {
			studies = append(studies, &study{client: c, scope: scope, recorder: new(history.Recorder), latest: l, log: log})
		}
	}
	if observations, err := c.observeAll(ctx, scope, studies); err == nil {
		for _, o := range observations {
			*rows[o.Group.ID] = Surveyed{o, rule.GlanceAt(ctx, o)}
		}
	}
}

// firstRound leaves out the finer look-ups, which for so many groups would outlast studyTime.
func firstRound(all lookups) lookups {
	return func(o *observation.Observation, round int) []observation.Lookup {
		if all == nil || round > 0 {
			return nil
		}
		return all(o, round)
	}
}
