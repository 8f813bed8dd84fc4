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

// find takes the first look at a group. Looking up a coordinator creates the offsets
// topic on a cluster that has none, so that waits until the topic or a group is seen.
func (c *client) find(ctx context.Context, id string) (look, error) {
	if err := c.greet(ctx); err != nil {
		return look{}, err
	}
	var l look
	askDirectly := func() bool {
		l = c.lookAgain(ctx, observation.Group{ID: id})
		return l.err == nil || coordinatorTrouble(l.err)
	}
	harmless := c.topics[offsetslog.Topic].err == nil || c.isEventHubs()
	if harmless && askDirectly() {
		return l, nil
	}
	listed, listErr := c.listGroups(ctx)
	// Results show an odd id escaped, so it comes back that way.
	if i := slices.IndexFunc(listed, func(g listedGroup) bool { return g.ID == id || quote.Text(g.ID) == id }); i >= 0 {
		return c.lookAgain(ctx, listed[i]), nil
	}
	if !harmless && len(listed) > 0 && askDirectly() { // no broker lists a group whose coordinator is down
		return l, nil
	}
	switch {
	case errors.Is(l.err, kerr.GroupAuthorizationFailed):
		return look{}, fmt.Errorf("this user may not see group %s, if it exists; grant Describe on the group and on its topics", quote.Name(id))
	case listErr != nil:
		return look{}, fmt.Errorf("group %s was not found, but not every broker could be asked (%s); check that all are up and that their advertised addresses can be reached from here",
			quote.Name(id), connection.Reason(listErr))
	}
	return look{}, unknownGroup(id, listed)
}

// lookAgain describes a group as the type that it had, then as the one to which it may have
// migrated. Where neither works, the look keeps what was known, without members.
func (c *client) lookAgain(ctx context.Context, known observation.Group) look {
	ids := []listedGroup{known}
	l := c.describe(ctx, known.Type, ids)[known.ID]
	if errors.Is(l.err, errOtherType) {
		other := observation.Consumer
		if known.Type == observation.Consumer {
			other = observation.Classic
		}
		if second := c.describe(ctx, other, ids)[known.ID]; second.err == nil {
			return second
		}
	}
	if l.err != nil {
		known.Members, known.CoordinatorError = nil, ""
		l.group = known
	}
	return l
}

// coordinatorTrouble is true for an error that says nothing of the group, only of the broker that should know it.
func coordinatorTrouble(err error) bool {
	return errors.Is(err, kerr.CoordinatorNotAvailable) || errors.Is(err, kerr.NotCoordinator) || errors.Is(err, kerr.CoordinatorLoadInProgress) || errors.As(err, new(*net.OpError))
}

// observation begins an Observation with this look.
func (l look) observation() *observation.Observation {
	o := &observation.Observation{At: now(), Group: l.group}
	switch {
	case errors.Is(l.err, errors.ErrUnsupported):
		addGap(o, observation.Gap{Part: observation.PartMembers, Reason: fmt.Sprintf("The members of %s groups are not read.", quote.Text(string(l.group.Type)))})
	case coordinatorTrouble(l.err):
		o.Group.CoordinatorError = connection.Reason(l.err)
		fallthrough
	case l.err != nil:
		addGap(o, gap(observation.PartMembers, "The group could not be described", l.err, "Describe on the group and on every topic that it reads"))
	}
	return o
}
