//go:build kafka

package kafkatest

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Freeze stops a broker's process where it stands: its ports still take connections, and nothing answers.
// The others miss it only after broker.session.timeout.ms. It goes on when thaw is called, or the test ends.
func (c *Cluster) Freeze(t testing.TB, broker int) (thaw func()) {
	t.Helper()
	process := c.brokers[broker].cmd.Process
	must(t, process.Signal(syscall.SIGSTOP))
	thaw = func() { _ = process.Signal(syscall.SIGCONT) } // it fails only once the broker has ended
	t.Cleanup(thaw)
	return thaw
}

// Crash ends a broker with no warning, and returns at once, while the others still list it. revive starts it again on its data.
func (c *Cluster) Crash(t testing.TB, broker int) (revive func()) {
	crashed := c.brokers[broker]
	crashed.stop()
	return func() {
		t.Helper()
		revived, err := start(c.scratch, nil, crashed.cmd.Path, crashed.cmd.Args[1:]...)
		must(t, err)
		c.brokers[broker] = revived
	}
}

// Place moves a partition to the brokers, and returns once all are in sync and the first is its leader.
func (c *Cluster) Place(t testing.TB, topic string, partition int32, brokers ...int32) {
	t.Helper()
	var move kadm.AlterPartitionAssignmentsReq
	move.Assign(topic, partition, brokers)
	Eventually(t, func() error {
		moved, err := c.Admin.AlterPartitionAssignments(t.Context(), move)
		return errors.Join(err, moved.Error())
	})
	Eventually(t, func() error {
		_, _ = c.Admin.ElectLeaders(t.Context(), kadm.ElectPreferredReplica, kadm.TopicsSet{topic: {partition: {}}}) // it is refused until the first is in sync
		metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(t.Context(), c.Client)
		if err != nil {
			return err
		}
		for _, p := range metadata.Topics[0].Partitions {
			if p.Partition == partition && slices.Equal(p.Replicas, brokers) && len(p.ISR) == len(brokers) && p.Leader == brokers[0] {
				return nil
			}
		}
		return fmt.Errorf("%s-%d has not moved to %v", topic, partition, brokers)
	})
}

// Address is a broker's Plain listener.
func (c *Cluster) Address(t testing.TB, broker int32) string {
	t.Helper()
	metadata, err := c.Admin.BrokerMetadata(t.Context())
	must(t, err)
	found := metadata.Brokers[slices.IndexFunc(metadata.Brokers, func(b kadm.BrokerDetail) bool { return b.NodeID == broker })]
	return fmt.Sprintf("%s:%d", found.Host, found.Port)
}
