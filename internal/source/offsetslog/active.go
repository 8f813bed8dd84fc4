package offsetslog

import (
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
)

// ActiveGroups names the groups that the batches show at work since a time: they rebalanced, or committed
// at two moments. An operator's reset is one. It passes over a batch that is damaged.
func ActiveGroups(batches []Batch, since time.Time) (groups []string) {
	type sighting struct {
		first  int64
		active bool
	}
	seen := map[string]*sighting{}
	var records []record
	for i := range batches {
		records, _ = batches[i].appendRecords(records[:0])
		for _, r := range records {
			key := kbin.Reader{Src: r.key}
			kind, group := kindOf(key.Int16()), key.Span(int(key.Int16()))
			if r.control || r.value == nil || r.at < since.UnixMilli() || !key.Ok() || kind > epochRecord {
				continue
			}
			s := seen[string(group)]
			if s == nil {
				s = &sighting{first: r.at}
				seen[string(group)] = s
			}
			if !s.active && (kind >= classicRecord || r.at-s.first > clockTolerance.Milliseconds()) {
				s.active, groups = true, append(groups, string(group))
			}
		}
	}
	return groups
}
