package sim

import (
	"context"
	"slices"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/scenario"
)

// mostScrapedValues repeats the product's own limit on the samples of one metric.
const mostScrapedValues = 120_000

// An exporter is the lag exporter that Prometheus scrapes beside a run.
type exporter struct {
	name string
	// interval is the time between two scrapes, and refresh that between two readings of the cluster. At zero it reads for each scrape.
	interval, refresh time.Duration
	// scrapedFirst and readFirst are the phases of the two.
	scrapedFirst, readFirst time.Duration
	// seesMembers is false for Burrow, and for any group that is not classic. namesOwners is false where members are only counted.
	seesMembers, namesOwners bool
	// lostShare of the scrapes fail.
	lostShare float64
}

func (r *Run) exporter() exporter {
	random := newRandom(r.Scenario.Seed, exporterStream)
	direct := exporter{name: "kafka-exporter", seesMembers: true}
	all := []exporter{
		direct, direct, direct, direct, direct,
		{name: "opentelemetry", refresh: time.Minute, seesMembers: true},
		{name: "opentelemetry", refresh: 30 * time.Second, seesMembers: true},
		{name: "kafka-lag-exporter", refresh: 30 * time.Second, seesMembers: true, namesOwners: true},
		{name: "klag", refresh: time.Minute, seesMembers: true, namesOwners: true},
		{name: "burrow", refresh: 10 * time.Second},
	}
	e := all[random.IntN(len(all))]
	e.interval = []time.Duration{15, 15, 20, 30, 30, 60, 60}[random.IntN(7)] * time.Second
	e.scrapedFirst, e.readFirst = times(e.interval, random.Float64()), times(e.refresh, random.Float64())
	e.seesMembers = e.seesMembers && r.Scenario.Group.Protocol != scenario.KIP848
	e.lostShare = []float64{0, 0, 0.02}[random.IntN(3)]
	return e
}

// addScrapedSpan moves the times from which an answer's view shows something back to the first scrape that does.
func (r *Run) addScrapedSpan(a *Answer, s *observation.Scrapes) {
	if a.From = s.Samples[0].At.Sub(Start); r.exporter().seesMembers {
		a.CountsFrom = a.From
	}
	if len(s.Owners) > 0 {
		a.MembersFrom = a.From
	}
}

// scrapesMissDeploy reports whether all scrapes during the deploy show the same members, or the same number of them.
func (r *Run) scrapesMissDeploy(a Answer) bool {
	s, deploy := a.Observation.Scrapes, r.Scenario.Operators.Deploy
	if s == nil || len(s.Owners) > 0 {
		return false
	}
	const twoReadings = 2 * time.Minute
	members := r.Scenario.Group.Members
	over := clock(deploy.At + time.Duration(members-1)*deploy.Step + deploy.Down + twoReadings)
	return !r.exporter().seesMembers || !slices.ContainsFunc(s.Samples, func(sample observation.Scrape) bool {
		return sample.At.After(clock(deploy.At)) && sample.At.Before(over) && observation.ValueOf(sample.Members) != members
	})
}

// scrapes gives what Prometheus holds of the hour before the question.
func (r *Run) scrapes(_ context.Context, o *observation.Observation) (*observation.Scrapes, []observation.Gap) {
	e, random := r.exporter(), newRandom(r.Scenario.Seed, scrapeStream)
	s, commits := &observation.Scrapes{Exporter: e.name}, r.playback()
	for _, p := range o.Partitions {
		s.Partitions = append(s.Partitions, p.PartitionID)
	}
	now := o.At.Sub(Start)
	from := now - min(lookBack, e.interval*time.Duration(mostScrapedValues/len(s.Partitions)))
	for at := e.scrapedFirst + max(0, from).Truncate(e.interval); at < now; at += e.interval {
		read := at
		if e.refresh > 0 {
			read = e.readFirst + (at - e.readFirst + e.refresh).Truncate(e.refresh) - e.refresh
		}
		outage := r.Scenario.Operators.Outage
		if at < from || read < 0 || random.Float64() < e.lostShare || outage != nil && read >= outage.At && read < outage.At+outage.Length {
			continue
		}
		sample := r.scrape(s, commits.commitsAt(read), read)
		committed := slices.ContainsFunc(sample.Committed, func(offset int64) bool { return offset != observation.Absent })
		if !committed && (e.namesOwners || !e.seesMembers || len(r.rosterAt(read).seats) == 0 && len(s.Samples) == 0) {
			continue // the count of members is the only series of a group with no commit
		}
		sample.At = clock(at)
		e.addMembers(s, &sample, r.rosterAt(read), r.Scenario.Group.Protocol)
		s.Samples = append(s.Samples, sample)
	}
	if len(s.Samples) == 0 {
		return nil, nil
	}
	return s, nil
}

func (r *Run) scrape(s *observation.Scrapes, commits []int64, at time.Duration) (sample observation.Scrape) {
	for _, id := range s.Partitions {
		p, committed, end := r.partitionOf(id), int64(observation.Absent), int64(observation.Absent)
		if commits[p.number] != noCommit {
			committed, end = commits[p.number], p.end(at)
		}
		sample.Committed, sample.Ends = append(sample.Committed, committed), append(sample.Ends, end)
	}
	return sample
}

func (e exporter) addMembers(s *observation.Scrapes, sample *observation.Scrape, roster *roster, protocol scenario.Protocol) {
	switch {
	case e.name == "burrow":
	case protocol == scenario.KIP848, len(roster.seats) == 0:
		sample.Members = new(0)
	case !e.namesOwners:
		sample.Members = new(len(roster.seats))
	case roster.state == observation.Stable: // a rebalance hides the assignment
		sample.Members, sample.Owners = new(0), slices.Repeat([]int64{observation.Absent}, len(s.Partitions))
		for _, seat := range roster.seats {
			if len(seat.assigned) > 0 {
				*sample.Members++
				nameOwner(s, sample, seat)
			}
		}
	}
}

func nameOwner(s *observation.Scrapes, sample *observation.Scrape, owner seat) {
	place := slices.IndexFunc(s.Owners, func(m observation.Member) bool { return m.ID == owner.id })
	if place < 0 {
		place, s.Owners = len(s.Owners), append(s.Owners, observation.Member{ID: owner.id, ClientID: owner.clientID, Host: owner.host})
	}
	for _, p := range owner.assigned {
		if i, found := slices.BinarySearchFunc(s.Partitions, p.PartitionID, observation.PartitionID.Compare); found {
			sample.Owners[i] = int64(place)
		}
	}
}
