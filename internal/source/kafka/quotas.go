package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

const (
	// namedUsers bounds the quotas of named users, of which a shared cluster has hundreds. The lowest are the likeliest to bite.
	namedUsers = 5
	// sizingBytes is a few default batches, and little enough that a default quota seldom throttles this program too.
	sizingBytes = 64 << 10
)

// readQuotas keeps the fetch quotas that can apply to the members. The broker does not say
// as which user a member authenticated, so any user's quota can.
func (c *client) readQuotas(ctx context.Context, o *observation.Observation) {
	resp, err := kmsg.NewPtrDescribeClientQuotasRequest().RequestWith(ctx, c.kafka)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		addGap(o, gap(observation.PartQuotas, "Whether a fetch quota throttles the members is unknown", err, "DescribeConfigs on the cluster"))
		return
	}
	var general, ofNamedUsers []observation.Quota
	for _, entry := range resp.Entries {
		switch quota, namesUser := fetchQuota(entry); {
		case quota.BytesPerSecond == 0:
		case quota.ClientID != "" && !slices.ContainsFunc(o.Group.Members, func(m observation.Member) bool { return m.ClientID == quota.ClientID }):
		case namesUser && quota.ClientID == "":
			ofNamedUsers = append(ofNamedUsers, quota)
		default:
			general = append(general, quota)
		}
	}
	if len(ofNamedUsers) > namedUsers {
		addGap(o, observation.Gap{Part: observation.PartQuotas, Reason: fmt.Sprintf("Of %d users' fetch quotas, only the lowest %d are considered.", len(ofNamedUsers), namedUsers)})
	}
	o.Details.Quotas = append(lowestFirst(general), lowestFirst(ofNamedUsers)[:min(len(ofNamedUsers), namedUsers)]...)
	if len(o.Details.Quotas) > 0 {
		c.readFetchSize(ctx, o)
	}
}

// fetchQuota has a rate of zero where the entry sets none for fetches.
func fetchQuota(entry kmsg.DescribeClientQuotasResponseEntry) (quota observation.Quota, namesUser bool) {
	var names []string
	for _, entity := range entry.Entity {
		if entity.Name == nil {
			names = append(names, "any "+quote.Text(entity.Type))
		} else {
			names = append(names, quote.Text(entity.Type)+" "+quote.Name(*entity.Name))
		}
		switch entity.Type {
		case "user":
			quota.OfUser, namesUser = true, entity.Name != nil
		case "client-id":
			quota.ClientID = observation.ValueOf(entity.Name)
		}
	}
	quota.Entity = strings.Join(names, " and ")
	for _, value := range entry.Values {
		if value.Key == "consumer_byte_rate" {
			quota.BytesPerSecond = value.Value
		}
	}
	return quota, namesUser
}

func lowestFirst(quotas []observation.Quota) []observation.Quota {
	return slices.SortedFunc(slices.Values(quotas), func(a, b observation.Quota) int {
		return cmp.Or(cmp.Compare(a.BytesPerSecond, b.BytesPerSecond), cmp.Compare(a.Entity, b.Entity))
	})
}

// readFetchSize weighs the next unread records of the partition that lags most.
func (c *client) readFetchSize(ctx context.Context, o *observation.Observation) {
	var worst partitionID
	var from, most int64
	leaders := map[int32]bool{}
	for _, p := range o.Partitions {
		if p.Log == nil {
			continue
		}
		leaders[c.topics[p.Topic].leaders[p.Index]] = true
		next := p.Log.Start
		if p.Committed != nil {
			next = max(next, *p.Committed)
		}
		if p.Log.End-next > most {
			worst, from, most = p.PartitionID, next, p.Log.End-next
		}
	}
	if most == 0 {
		return
	}
	size, err := c.recordBytes(ctx, worst, from)
	if err != nil {
		addGap(o, gap(observation.PartQuotas, "Quota use was not checked, since the record size on "+quote.Name(worst.Topic)+" is unknown", err, "Read on the topic"))
		return
	}
	o.Details.Fetch = &observation.FetchSize{RecordBytes: size, Leaders: len(leaders)}
}

var errNoBatch = errors.New("the broker sent no whole batch, as when it throttles this user too")

// recordBytes reads only the headers of the batches. It divides by offsets and not by records, since lag and rates count those.
func (c *client) recordBytes(ctx context.Context, id partitionID, from int64) (float64, error) {
	req, p := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = id.Index, from, sizingBytes
	req.MaxBytes, req.Topics = sizingBytes, []kmsg.FetchRequestTopic{{Topic: id.Topic, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	resp, err := req.RequestWith(ctx, c.kafka.Broker(int(c.topics[id.Topic].leaders[id.Index])))
	if err != nil {
		return 0, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return 0, cmp.Or(kerr.ErrorForCode(resp.ErrorCode), errNoBatch)
	}
	// A batch's length leaves out its first offset and itself. Formats before this one have other headers.
	const beforeLength, batchFormat = 12, 2
	answer := resp.Topics[0].Partitions[0]
	var batch kmsg.RecordBatch
	bytes, offsets := 0, 0
	for batch.ReadFrom(answer.RecordBatches[bytes:]) == nil && batch.Magic == batchFormat { // the last may be cut short
		bytes, offsets = bytes+beforeLength+int(batch.Length), offsets+int(batch.LastOffsetDelta)+1
	}
	if offsets <= 0 {
		return 0, cmp.Or(kerr.ErrorForCode(answer.ErrorCode), errNoBatch)
	}
	return float64(bytes) / float64(offsets), nil
}
