package tuning

import "kafkalag/internal/clients"

// fitInstanceID mends a group.instance.id that the file fixes, where several instances run on it.
func (t *tuner) fitInstanceID() {
	id, instances := t.Config[clients.InstanceID], t.instanceKey()
	if t.client.ThreadsAreTotal { // Connect gives every task the same override
		instances = clients.Threads
	}
	if id == "" || id == clients.Unknown || t.client.Refuses[clients.InstanceID] != "" ||
		t.found(DuplicateInstanceID) == nil && max(t.planned[instances], t.configured(instances)) <= 1 {
		return
	}
	const why = "Instances with one group.instance.id fence each other."
	if t.Config[clients.HostName] == "" || t.client.ThreadsAreTotal {
		t.drop(DuplicateInstanceID, clients.InstanceID, why+" Without it each joins as a member of its own, and a restart causes a rebalance.")
		return
	}
	t.cure(DuplicateInstanceID, clients.InstanceID, t.Config[clients.HostName], "%s Each pod has a host name of its own. "+
		"Only a StatefulSet keeps it over a restart: elsewhere the old member holds its partitions until its session times out.", why)
}
