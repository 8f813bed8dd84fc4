package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// find takes the first snapshot of a group. Looking up a coordinator creates the offsets
// topic on a cluster that has none, so that waits until the topic or a group is seen.
func (c call) find(ctx context.Context, id string, likely observation.GroupType) (client.Description, error) {
	if err := c.client.Bootstrap(ctx); err != nil {
		return client.Description{}, err
	}
	var snap client.Description
	askDirectly := func() bool {
		snap = c.client.Redescribe(ctx, observation.Group{ID: id, Type: likely})
		return snap.Err == nil || client.CoordinatorFailed(snap.Err)
	}
	harmless := c.client.Topic(offsetslog.Topic).Err == nil || c.client.IsEventHubs()
	if harmless && askDirectly() {
		return snap, nil
	}
	listed, listErr := c.client.ListGroups(ctx)
	// Results show an odd id escaped, so it comes back that way.
	if i := slices.IndexFunc(listed, func(g observation.Group) bool { return g.ID == id || quote.Text(g.ID) == id }); i >= 0 {
		return c.client.Redescribe(ctx, listed[i]), nil
	}
	if !harmless && len(listed) > 0 && askDirectly() { // no broker lists a group whose coordinator is down
		return snap, nil
	}
	switch {
	case errors.Is(snap.Err, kerr.GroupAuthorizationFailed):
		return client.Description{}, fmt.Errorf("this user lacks Describe on group %s, which may or may not exist; "+
			"grant Describe on the group and on its topics", quote.Name(id))
	case listErr != nil:
		return client.Description{}, fmt.Errorf("group %s was not found, but not every broker could be asked (%s); "+
			"check that all are up and that their advertised addresses can be reached from here", quote.Name(id), connection.Reason(listErr))
	}
	return client.Description{}, unknownGroup(id, listed)
}

// newObservation begins an Observation with a group's description.
func newObservation(snap client.Description) *observation.Observation {
	o := &observation.Observation{At: client.Now(), Group: snap.Group}
	switch {
	case errors.Is(snap.Err, errors.ErrUnsupported):
		gap.Note(o, observation.PartMembers, fmt.Sprintf("The members of %s groups are not read.", quote.Text(string(snap.Group.Type))))
	case client.CoordinatorFailed(snap.Err):
		o.Group.CoordinatorError = connection.Reason(snap.Err)
		fallthrough
	case snap.Err != nil:
		gap.Add(o, gap.Of(observation.PartMembers, "The group could not be described", snap.Err,
			"Describe on the group and on every topic that it reads"))
	}
	return o
}

// ErrUnknownGroup means that the cluster answered, and has no such group.
var ErrUnknownGroup = errors.New("there is no group")

// nearestNames is how many groups an error offers in place of an unknown one.
const nearestNames = 5

func unknownGroup(id string, listed []observation.Group) error {
	if len(listed) == 0 {
		return fmt.Errorf("%w %s: no groups are listed at all; "+
			"check that this is the right cluster, and that this user has Describe on the groups", ErrUnknownGroup, quote.Name(id))
	}
	var names []string
	for _, g := range listed {
		names = append(names, g.ID)
	}
	names = quote.Nearest(id, names)[:min(len(names), nearestNames)]
	return ref.Errorf("%w %s; the nearest: %s. %s shows all", ErrUnknownGroup, quote.Name(id), words.Series(names, nearestNames),
		ref.ListGroups)
}
