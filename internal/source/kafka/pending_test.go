package kafka

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
)

func TestOnlyACommitThatStaysPendingCounts(t *testing.T) {
	for _, pendingFor := range []int32{0, pendingReadings - 1, pendingReadings} {
		c := newSampledCluster(t)
		c.commit("g", 1)
		var readings atomic.Int32
		c.fake.ControlKey(kmsg.OffsetFetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			c.fake.KeepControl()
			resp := req.ResponseKind().(*kmsg.OffsetFetchResponse)
			resp.Groups = []kmsg.OffsetFetchResponseGroup{{Group: "g", Topics: []kmsg.OffsetFetchResponseGroupTopic{{
				Topic: "orders", Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{Offset: -1, ErrorCode: kerr.UnstableOffsetCommit.Code}},
			}}}}
			return resp, nil, req.(*kmsg.OffsetFetchRequest).RequireStable && readings.Add(1) <= pendingFor
		})
		o := c.details("g", observation.Needs{Pending: true})
		if stays := pendingFor == pendingReadings; (o.Details.Pending != nil) != stays || o.Lacks(observation.PartProducers) != stays {
			t.Errorf("pending for %d readings: %+v, %+v", pendingFor, o.Details.Pending, o.Gaps)
		}
	}
}
