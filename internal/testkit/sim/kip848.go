package sim

import (
	"slices"

	"kafkalag/internal/observation"
)

const reconciling = "Reconciling"

// kip848 is the protocol in which each member moves to its target by itself, through its heartbeats.
type kip848 struct{ *group }

func (k *kip848) join(m *member) {
	k.members = append(k.members, m)
	k.write(&membership{kind: memberRecord, seats: []seat{m.seat()}})
	k.newEpoch()
	k.heartbeat(m)
}

func (k *kip848) leave(m *member) {
	if k.remove(m) {
		k.write(&membership{kind: assignmentRecord, seats: []seat{m.seat()}, tombstone: true})
		k.write(&membership{kind: memberRecord, seats: []seat{m.seat()}, tombstone: true})
		k.newEpoch()
	}
}

func (k *kip848) newEpoch() {
	k.epoch = max(k.epoch, 1) + 1 // a group is created at epoch 1
	k.write(&membership{kind: epochRecord, epoch: k.epoch})
	k.assignSticky()
	k.awaitHeartbeats()
}

func (k *kip848) awaitHeartbeats() {
	for _, m := range k.members {
		k.after(k.untilHeartbeat(), func() { k.heartbeat(m) })
	}
	k.updateState()
}

func (k *kip848) heartbeat(m *member) {
	switch {
	case m.consumer.member != m: // it is dead or has left
	case m.mustRevoke():
		m.notified = true
		m.consumer.nudge()
	case k.reconcile(m):
		m.consumer.nudge()
		k.updateState()
	}
}

// reconcile reports whether the member's assignment changed.
func (k *kip848) reconcile(m *member) bool {
	assigned := k.obtainable(m)
	if slices.Equal(assigned, m.assigned) {
		return false
	}
	m.assign(assigned)
	k.write(&membership{kind: assignmentRecord, epoch: k.epoch, seats: []seat{m.seat()}})
	return true
}

func (k *kip848) polled(m *member) {
	if m.notified && k.reconcile(m) {
		k.awaitHeartbeats()
	}
	if m.notified = false; m.unapplied {
		m.consumer.adopt(m)
	}
}

func (k *kip848) updateState() {
	switch {
	case len(k.members) == 0:
		k.state = observation.Empty
	case slices.ContainsFunc(k.partitions, func(p *partition) bool { return p.holder != p.target && k.has(p.target) }):
		k.state = reconciling
	default:
		k.state = observation.Stable
	}
	k.publish()
}
