package timeline

import (
	"slices"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
)

const (
	// longestScrapePause is how long Prometheus itself stands by a sample. Nothing before a longer pause is used.
	longestScrapePause = 300.0
	// longestRefresh is the longest time for which an exporter gives what it has read once, by default.
	longestRefresh = 60.0
	// fewestReadings show more than a pair of pastes does.
	fewestReadings = 3
	// usualShare of the times between two readings is within the Resolution. The rest are lost scrapes.
	usualShare = 0.9
)

// A reading is a scrape for which the exporter had read the cluster anew.
type reading struct {
	at float64
	observation.Scrape
	// run is the same for readings between which no scrape was lost.
	run int
}

// addScrapes puts what Prometheus has scraped before the time from which the group's own history has no pause.
func (t *Timeline) addScrapes(s *observation.Scrapes) {
	readings := t.readingsOf(s.Samples, t.Unbroken)
	if len(readings) < fewestReadings || t.Whole {
		return
	}
	gaps := gapsBetween(readings)
	t.Exists, t.Scraped, t.From = true, true, readings[0].at
	t.Pauses = list.Filter(t.Pauses, func(p Pause) bool { return p.From < t.From }) // the scrapes fill the others
	t.ownResolution, t.Resolution = t.Resolution, max(t.Resolution, gaps[int(usualShare*float64(len(gaps)))])
	for i, id := range s.Partitions {
		if p := t.Partition(id); p != nil {
			p.addScrapedCommits(readings, i, t.Unbroken)
			p.addScrapedEnds(readings, i, t.Resolution)
		}
	}
	t.addScrapedMembers(s, readings)
}

// latestScrapes gives those that lead up to a time without a long pause, and among them the ones that differ from the one before.
func (t *Timeline) latestScrapes(samples []observation.Scrape, until float64) (all, changed []reading) {
	for _, s := range samples {
		r, n := reading{at: t.Point(s.At), Scrape: s}, len(all)
		if r.at >= until || r.at == Never || n > 0 && r.at <= all[n-1].at {
			continue
		}
		if n > 0 && r.at-all[n-1].at > longestScrapePause {
			all, changed, n = nil, nil, 0
		}
		if all = append(all, r); n > 0 && !r.Repeats(all[n-1].Scrape) {
			changed = append(changed, r)
		}
	}
	return all, changed
}

// readingsOf leaves out what an exporter repeats from its cache, which would look like a pause in input and commits alike.
func (t *Timeline) readingsOf(samples []observation.Scrape, until float64) []reading {
	all, changed := t.latestScrapes(samples, until)
	if len(all) < fewestReadings || until-all[len(all)-1].at > longestScrapePause {
		return nil
	}
	// An exporter reads at least as often as its values have changed. After a refresh and a scrape, a repeat has been read anew.
	scraping, refresh := list.Median(gapsBetween(all), list.Itself), longestRefresh
	if gaps := gapsBetween(changed); len(gaps) > 0 {
		refresh = min(refresh, gaps[len(gaps)/fewestReadings])
	}
	var readings []reading
	all = withoutFrozen(all, refresh+scraping)
	for i, r := range all {
		if r.run = all[max(0, i-1)].run; i > 0 && r.at-all[i-1].at > scraping+scraping/2 {
			r.run++
		}
		all[i] = r
		if n := len(readings); n == 0 || !r.Repeats(readings[n-1].Scrape) || r.at-readings[n-1].at > refresh+scraping/2 {
			readings = append(readings, r)
		}
	}
	if len(readings) > 1 && readings[1].at-readings[0].at < refresh-scraping/2 { // the first may itself be a repeat
		readings = readings[1:]
	}
	dateByRefresh(readings, refresh, scraping)
	// A reading is older than its scrape, so the step from a very late one to the group's own samples would seem far too fast.
	return slices.DeleteFunc(readings, func(r reading) bool { return until-r.at < scraping/2 })
}

// dateByRefresh moves each reading back towards the time at which it was taken. An exporter that reads at even steps, and is scraped at
// other ones, is first seen to have read after a varying delay, which would show as varying rates. The neighbours bound that delay.
func dateByRefresh(readings []reading, refresh, scraping float64) {
	const neighbours = 4
	follows := func(i int) bool {
		return i > 0 && i < len(readings) && readings[i].run == readings[i-1].run &&
			readings[i].at-readings[i-1].at < refresh+scraping+scraping/2
	}
	var total, steps float64
	for i := range readings {
		if follows(i) {
			total, steps = total+readings[i].at-readings[i-1].at, steps+1
		}
	}
	times := list.Map(readings, func(r reading) float64 { return r.at })
	for i := range readings {
		for j := i - 1; j >= i-neighbours && follows(j+1); j-- {
			times[i] = min(times[i], readings[j].at+float64(i-j)*total/steps)
		}
		for j := i + 1; j <= i+neighbours && follows(j); j++ {
			times[i] = min(times[i], readings[j].at-float64(j-i)*total/steps)
		}
	}
	for i, at := range times {
		// It was taken after the scrape before, which did not show it.
		readings[i].at = max(at, readings[i].at-scraping*usualShare)
	}
}

// withoutFrozen leaves out the repeats of an exporter that went on serving its last reading while it could take no other.
// They show by the reading after them, which holds the commits of all that time. OpenTelemetry's does so for up to five minutes.
func withoutFrozen(all []reading, usualGap float64) (kept []reading) {
	const timesLarger = 2
	advances := make([]float64, len(all))
	for i := 1; i < len(all); i++ {
		advances[i] = all[i].advanceSince(all[i-1])
	}
	usual := list.Median(list.Filter(advances, func(records float64) bool { return records > 0 }), list.Itself)
	first := 0 // of the latest readings that are all the same
	for i, r := range all {
		if i > 0 && !r.Repeats(all[i-1].Scrape) {
			gaps := (r.at - all[first].at) / usualGap
			if gaps > 1 && advances[i] > usual*max(timesLarger, gaps/timesLarger) && r.at-all[first].at <= longestScrapePause+usualGap {
				kept = kept[:len(kept)-(i-1-first)]
			}
			first = i
		}
		kept = append(kept, r)
	}
	return kept
}

func (r reading) advanceSince(before reading) (records float64) {
	for i, offset := range r.Committed {
		if earlier, found := observation.Scraped(before.Committed, i); found {
			records += float64(max(0, offset-earlier))
		}
	}
	return records
}

// gapsBetween gives the times from each reading to the next, shortest first.
func gapsBetween(readings []reading) (gaps []float64) {
	for i := 1; i < len(readings); i++ {
		gaps = append(gaps, readings[i].at-readings[i-1].at)
	}
	slices.Sort(gaps)
	return gaps
}

// addScrapedCommits takes the i-th offset of each reading, in place of the commits that were known before a time.
func (p *Partition) addScrapedCommits(readings []reading, i int, until float64) {
	var commits []Commit
	looked := Never
	note := func(at float64, offset int64) {
		switch n := len(commits); {
		case looked == Never:
			commits = append(commits, Commit{At: at, Offset: offset, Found: true})
		case n == 0 || commits[n-1].Offset != offset:
			commits = append(commits, Commit{At: at, Offset: offset, Within: at - looked})
		}
	}
	for _, r := range readings {
		offset, found := observation.Scraped(r.Committed, i)
		if found {
			note(r.at, offset)
		}
		if found || len(commits) == 0 {
			looked = r.at
		}
	}
	own := p.Commits[max(0, p.IndexAfter(until)-1):]
	if len(commits) == 0 || len(own) == 0 || p.Deleted != Never {
		return
	}
	note(max(until, own[0].At), own[0].Offset)
	p.Commits = slices.Concat(commits, own[1:])
}

// addScrapedEnds prefers the readings to look-ups of the same time: each was read with its commit, so their difference is the lag.
func (p *Partition) addScrapedEnds(readings []reading, i int, resolution float64) {
	var ends Curve
	for _, r := range readings {
		if end, found := observation.Scraped(r.Ends, i); found {
			ends = append(ends, Point{r.at, float64(end)})
		}
	}
	if len(ends) == 0 || p.Log == nil {
		return
	}
	from, to := ends[0].At-resolution, min(ends[len(ends)-1].At+resolution/2, -sameInstant)
	p.setEnds(append(ends, list.Filter(p.Ends, func(e Point) bool { return e.At < from && !p.Estimated || e.At > to })...))
	p.Dated, p.Estimated = true, false
}

// sameInstant is less than the millisecond to which times are kept.
const sameInstant = 1e-4

// ResolutionAt is the Resolution at one time. It is finer once the group's own history has begun.
func (c Coverage) ResolutionAt(at float64) float64 {
	if c.Scraped && !c.IsScraped(at) {
		return c.ownResolution
	}
	return c.Resolution
}

// IsScraped reports whether scrapes are all that shows what led up to a time.
func (c Coverage) IsScraped(at float64) bool { return c.Scraped && at <= c.Unbroken+sameRead }

// sameRead is how long after the members of a group its offsets may be read.
const sameRead = 0.5
