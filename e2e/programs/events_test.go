//go:build kafka && slow

package programs

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func (r *run) stage(event Event) {
	const partition = 1
	switch event {
	case burst:
		records := make([]*kgo.Record, burstRecords)
		for key := range records {
			records[key] = r.record(r.Group, key)
		}
		r.cluster.Produce(r.t, records)
	case hotKey:
		r.cluster.Feed(r.t, r.Group, partition, hotPerSecond, "big-tenant")
	case abandonedTransaction:
		r.cluster.Transact(r.t, "importer", []*kgo.Record{r.record(r.Group, partition)})
	case createTopic:
		r.createTopics()
		r.feed()
	case fetchQuota:
		altered, err := r.cluster.Admin.AlterClientQuotas(r.t.Context(), []kadm.AlterClientQuotaEntry{{
			Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &r.Group}},
			Ops:    []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: quotaBytesPerSecond}},
		}})
		for _, entity := range altered {
			err = errors.Join(err, entity.Err)
		}
		must(r.t, err)
	}
}
