package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/kafka/client"
	"kafkalag/internal/source/kafka/gap"
	"kafkalag/internal/text/quote"
)

const (
	// namedUsers bounds the quotas of named users, of which a shared cluster has hundreds. The lowest are the likeliest to throttle.
	namedUsers = 5
	// sizingBytes is a few default batches, and little enough that a default quota seldom throttles this program too.
	sizingBytes = 64 << 10
)

// readQuotas keeps the fetch quotas that can apply to the members. The broker does not say
// as which user a member authenticated, so any user's quota can.
func (r *Reader) readQuotas(ctx context.Context, o *observation.Observation) {
	entries, err := r.client.ReadQuotas(ctx)
	if err != nil {
		gap.Add(o, gap.Of(observation.PartQuotas, "Whether a fetch quota throttles the members is unknown", err,
			"DescribeConfigs on the cluster"))
		return
	}
	var general, ofNamedUsers []observation.Quota
	for _, entry := range entries {
		switch quota, namesUser := fetchQuota(entry); {
		case quota.BytesPerSecond == 0:
		case quota.ClientID != "" && !hasClient(o.Group, quota.ClientID):
		case namesUser && quota.ClientID == "":
			ofNamedUsers = append(ofNamedUsers, quota)
		default:
			general = append(general, quota)
		}
	}
	if len(ofNamedUsers) > namedUsers {
		gap.Note(o, observation.PartQuotas,
			fmt.Sprintf("Of %d users' fetch quotas, only the lowest %d are considered.", len(ofNamedUsers), namedUsers))
	}
	o.Details.Quotas = append(lowestFirst(general), lowestFirst(ofNamedUsers)[:min(len(ofNamedUsers), namedUsers)]...)
	if len(o.Details.Quotas) > 0 {
		r.readFetchSize(ctx, o)
	}
}

func hasClient(g observation.Group, clientID string) bool {
	return slices.ContainsFunc(g.Members, func(m observation.Member) bool { return m.ClientID == clientID })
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

// readFetchSize measures the size of the next unread records in the partition that lags most.
func (r *Reader) readFetchSize(ctx context.Context, o *observation.Observation) {
	var worst partitionID
	var from, most int64
	leaders := map[int32]bool{}
	for _, p := range o.Partitions {
		if p.Log == nil {
			continue
		}
		leaders[r.client.Leader(p.PartitionID)] = true
		if next := max(p.Log.Start, observation.ValueOf(p.Committed)); p.Log.End-next > most {
			worst, from, most = p.PartitionID, next, p.Log.End-next
		}
	}
	if most == 0 {
		return
	}
	size, err := r.recordBytes(ctx, worst, from)
	if err != nil {
		gap.Add(o, gap.Of(observation.PartQuotas,
			"Quota use was not checked, since the record size on "+quote.Name(worst.Topic)+" is unknown", err, "Read on the topic"))
		return
	}
	o.Details.Fetch = &observation.FetchSize{RecordBytes: size, Leaders: len(leaders)}
}

var errNoBatch = errors.New("the broker sent no whole batch, as when it throttles this user too")

// recordBytes reads only the headers of the batches. It divides by offsets and not by records, since lag and rates count those.
func (r *Reader) recordBytes(ctx context.Context, id partitionID, from int64) (float64, error) {
	var raw client.RawFetch
	r.client.FetchRaw(ctx, map[partitionID]int64{id: from}, sizingBytes, sizingBytes, func(_ partitionID, f client.RawFetch) { raw = f })
	// A batch's length leaves out its first offset and itself. Formats before this one have other headers.
	const beforeLength, batchFormat = 12, 2
	var batch kmsg.RecordBatch
	bytes, offsets := 0, 0
	for batch.ReadFrom(raw.Batches[bytes:]) == nil && batch.Magic == batchFormat { // the last may be cut short
		bytes, offsets = bytes+beforeLength+int(batch.Length), offsets+int(batch.LastOffsetDelta)+1
	}
	if offsets <= 0 {
		return 0, cmp.Or(raw.Err, errNoBatch)
	}
	return float64(bytes) / float64(offsets), nil
}
