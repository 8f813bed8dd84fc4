package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/paste"
)

// A series is what tells one of a lag exporter's samples from the others. What its metric lacks is zero.
type series struct {
	metric, cluster, group string
	observation.PartitionID
}

// A scrape is the samples of one exporter at one time.
type scrape struct {
	exporters.Exporter
	values map[series]float64
	// lags lists the series of Lag, and owners gives the member of each.
	lags   []series
	owners map[series]observation.Member
}

func (r *Reader) addLag(s sample) error {
	i := slices.IndexFunc(exporters.All, func(e exporters.Exporter) bool {
		return slices.Contains([]string{e.Lag, e.Committed, e.Start, e.End, e.Members}, s.name)
	})
	if i < 0 {
		return nil
	}
	e := exporters.All[i]
	index, err := strconv.ParseInt(s.labels[e.Partition], 10, 32)
	if err != nil && s.name != e.Members {
		return nil // a sum over partitions has no number
	}
	key := series{s.name, s.labels[e.Cluster], s.labels[e.Group], observation.PartitionID{Topic: s.labels[e.Topic], Index: int32(index)}}
	if r.scrape != nil {
		if _, again := r.scrape.values[key]; again || !sharesNames(r.scrape.Exporter, e) {
			if err := r.EndOfInput(); err != nil {
				return err
			}
		}
	}
	if r.scrape == nil {
		r.scrape = &scrape{Exporter: e, values: map[series]float64{}, owners: map[series]observation.Member{}}
	}
	if r.scrape.values[key] = s.value; len(r.scrape.values) > mostSeries {
		return ErrTooLarge
	}
	if s.name == e.Lag {
		r.scrape.Exporter, r.scrape.lags = e, append(r.scrape.lags, key)
	}
	if id, labelled := s.labels[e.Owner]; labelled && s.name == e.Lag {
		if r.scrape.owners[key] = (observation.Member{}); id != "" && id != "unknown" {
			r.scrape.owners[key] = observation.Member{ID: id, ClientID: s.labels["client_id"], Host: s.labels["member_host"]}
		}
	}
	return nil
}

// sharesNames is also true of a fork that has renamed only the lag.
func sharesNames(a, b exporters.Exporter) bool { return a.End == b.End }

// EndOfInput ends the present scrape.
func (r *Reader) EndOfInput() error {
	s := r.scrape
	if r.scrape = nil; s == nil {
		return nil
	}
	type name struct{ cluster, group string }
	listings := map[name]*paste.Listing{}
	for _, key := range s.lags {
		l := listings[name{key.cluster, key.group}]
		if l == nil {
			l = &paste.Listing{Cluster: key.cluster, Group: key.group, ShowsOwners: true}
			if count := s.number(series{metric: s.Members, cluster: key.cluster, group: key.group}); count != nil {
				l.Members = new(int(*count))
			}
			listings[name{key.cluster, key.group}] = l
		}
		_, labelled := s.owners[key]
		l.Rows, l.ShowsOwners = append(l.Rows, s.row(key)), l.ShowsOwners && labelled
	}
	for _, n := range slices.SortedFunc(maps.Keys(listings), func(a, b name) int { return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.group, b.group)) }) {
		if err := r.pastes.Add(*listings[n]); err != nil {
			return err
		}
	}
	return nil
}

func (s *scrape) number(key series) *int64 {
	if value, found := s.values[key]; found && paste.IsOffset(value) {
		return new(int64(value))
	}
	return nil
}

// row trusts the lag over the end of the log, which an exporter reads at another moment than the commit.
func (s *scrape) row(key series) paste.Row {
	of := func(metric, group string) *int64 {
		return s.number(series{metric, key.cluster, group, key.PartitionID})
	}
	row := paste.Row{PartitionID: key.PartitionID, Owner: s.owners[key], Committed: of(s.Committed, key.group), Start: of(s.Start, ""), End: of(s.End, "")}
	switch lag := s.number(key); {
	case lag != nil && row.Committed != nil:
		row.End = new(*row.Committed + *lag)
	case lag != nil && row.End != nil && *lag <= *row.End:
		row.Committed = new(*row.End - *lag)
	case row.Committed != nil:
		row.End = nil // a negative lag may be that difference in time, or a commit past the end
	}
	return row
}
