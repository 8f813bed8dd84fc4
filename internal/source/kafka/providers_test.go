package kafka

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

func TestEventHubsKeepsTheOffsetsOfAGroupThatItCallsDead(t *testing.T) {
	c := newSampledCluster(t)
	c.sampler.Close()
	c.Produce(0, 10, 0)
	c.Commit("stopped", 4)
	c.Fake.ControlKey(kmsg.ListGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.Fake.KeepControl()
		return req.ResponseKind(), nil, true
	})
	c.Fake.ControlKey(kmsg.DescribeGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.Fake.KeepControl()
		resp := req.ResponseKind().(*kmsg.DescribeGroupsResponse)
		resp.Groups = []kmsg.DescribeGroupsResponseGroup{{Group: req.(*kmsg.DescribeGroupsRequest).Groups[0], State: "Dead"}}
		return resp, nil, true
	})
	if _, err := c.Snapshot(t.Context(), "stopped", Scope{Lag: true}); !errors.Is(err, ErrUnknownGroup) {
		t.Fatal("on Kafka a dead group is none:", err)
	}
	call, err := c.connect()
	c.Must(err)
	defer call.client.Close()
	call.client.Route.Brokers = []string{"shop.servicebus.invalid:9093"} // only its name: the connections stay
	if o := c.ask("stopped"); o.Group.State != observation.Empty || observation.ValueOf(o.Lag().Total) != 6 {
		t.Errorf("got %+v", o)
	}
	if _, err := c.Snapshot(t.Context(), "never", Scope{Lag: true}); !errors.Is(err, ErrUnknownGroup) {
		t.Error("a group with no offsets:", err)
	}
}
