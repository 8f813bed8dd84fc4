package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/offsetslog"
	"kafkalag/internal/text/quote"
)

// find takes the first snapshot of a group. Looking up a coordinator creates the offsets
// topic on a cluster that has none, so that waits until the topic or a group is seen.
func (c *client) find(ctx context.Context, id string, likely observation.GroupType) (snapshot, error) {
	if err := c.greet(ctx); err != nil {
		return snapshot{}, err
	}
	var snap snapshot
	askDirectly := func() bool {
		snap = c.redescribe(ctx, observation.Group{ID: id, Type: likely})
		return snap.err == nil || coordinatorTrouble(snap.err)
	}
	harmless := c.topics[offsetslog.Topic].err == nil || c.isEventHubs()
	if harmless && askDirectly() {
		return snap, nil
	}
	listed, listErr := c.listGroups(ctx)
	// Results show an odd id escaped, so it comes back that way.
	if i := slices.IndexFunc(listed, func(g listedGroup) bool { return g.ID == id || quote.Text(g.ID) == id }); i >= 0 {
		return c.redescribe(ctx, listed[i]), nil
	}
	if !harmless && len(listed) > 0 && askDirectly() { // no broker lists a group whose coordinator is down
		return snap, nil
	}
	switch {
	case errors.Is(snap.err, kerr.GroupAuthorizationFailed):
		return snapshot{}, fmt.Errorf("this user lacks Describe on group %s, which may or may not exist; grant Describe on the group and on its topics", quote.Name(id))
	case listErr != nil:
		return snapshot{}, fmt.Errorf("group %s was not found, but not every broker could be asked (%s); check that all are up and that their advertised addresses can be reached from here",
			quote.Name(id), connection.Reason(listErr))
	}
	return snapshot{}, unknownGroup(id, listed)
}

// redescribe describes a group as the type that it had, then as the one to which it may have
// migrated. Where neither works, the snapshot keeps what was known, without members.
func (c *client) redescribe(ctx context.Context, known observation.Group) snapshot {
	ids := []listedGroup{known}
	snap := c.describe(ctx, known.Type, ids)[known.ID]
	if errors.Is(snap.err, errOtherType) {
		other := observation.Consumer
		if known.Type == observation.Consumer {
			other = observation.Classic
		}
		if second := c.describe(ctx, other, ids)[known.ID]; second.err == nil {
			return second
		}
	}
	if snap.err != nil {
		known.Members, known.CoordinatorError = nil, ""
		snap.group = known
	}
	return snap
}

// coordinatorTrouble is true for an error that says nothing of the group, only of the broker that should know it.
func coordinatorTrouble(err error) bool {
	return errors.Is(err, kerr.CoordinatorNotAvailable) || errors.Is(err, kerr.NotCoordinator) || errors.Is(err, kerr.CoordinatorLoadInProgress) || errors.As(err, new(*net.OpError))
}

// observation begins an Observation with this snapshot.
func (snap snapshot) observation() *observation.Observation {
	o := &observation.Observation{At: now(), Group: snap.group}
	switch {
	case errors.Is(snap.err, errors.ErrUnsupported):
		addGap(o, observation.Gap{Part: observation.PartMembers, Reason: fmt.Sprintf("The members of %s groups are not read.", quote.Text(string(snap.group.Type)))})
	case coordinatorTrouble(snap.err):
		o.Group.CoordinatorError = connection.Reason(snap.err)
		fallthrough
	case snap.err != nil:
		addGap(o, gap(observation.PartMembers, "The group could not be described", snap.err, "Describe on the group and on every topic that it reads"))
	}
	return o
}
