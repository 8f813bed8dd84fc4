package sim

import (
	"slices"
	"time"

	"kafkalag/internal/testkit/scenario"
)

// A fetcher hands a consumer its records: one partition's fetch to its end, and then the next partition's.
type fetcher struct {
	claims []claim
	// turn is the claim whose fetch is being read, and left is what remains of that fetch.
	turn int
	left int64
	// poisoned is true once a record that crashes the process was handed over.
	poisoned bool
}

// A claim is a consumer's place in a partition.
type claim struct {
	*partition
	position int64
	// ready is how many records could be read at the last count.
	ready int64
}

// claim keeps the positions of partitions that stay, and starts the others at their commits.
func (f *fetcher) claim(partitions []*partition) {
	if slices.EqualFunc(f.claims, partitions, func(c claim, p *partition) bool { return c.partition == p }) {
		return
	}
	claims := make([]claim, len(partitions))
	for i, p := range partitions {
		claims[i] = claim{partition: p, position: max(0, p.committed)}
		if j, kept := slices.BinarySearchFunc(f.claims, p.number, func(c claim, number int) int { return c.number - number }); kept {
			claims[i] = f.claims[j]
		}
	}
	f.claims, f.turn, f.left = claims, len(claims)-1, 0
}

// count gives how many records can be read of those that were written by one time and stable by another.
func (f *fetcher) count(writtenBy, stableBy time.Duration, crashes bool) int64 {
	var total int64
	var topic *scenario.Topic
	var due float64
	for i := range f.claims {
		c := &f.claims[i]
		if c.topic != topic {
			sentBy := c.topic.Producer.Pauses.Reached(stableAt(c.topic, stableBy))
			topic, due = c.topic, written(c.topic, min(writtenBy, sentBy))
		}
		end := min(c.share(due), c.openTransaction)
		if end > c.poison && c.position <= c.poison {
			if end = c.poison; crashes {
				end++
			}
		}
		c.ready = max(0, end-c.position)
		total += c.ready
	}
	return total
}

// take hands over n of the records that were counted.
func (f *fetcher) take(n, ready, fetchRecords int64) {
	if n == ready {
		for i := range f.claims {
			f.takeFrom(i, f.claims[i].ready)
		}
		f.left = 0
		return
	}
	// Whole rounds of fetches are taken at once, so that a high rate costs no more than a low one.
	if rounds := n / (fetchRecords * int64(len(f.claims))); rounds > 0 {
		for i := range f.claims {
			n -= f.takeFrom(i, rounds*fetchRecords)
		}
	}
	for n > 0 && !f.poisoned {
		if f.left == 0 || f.claims[f.turn].ready == 0 {
			f.turn = (f.turn + 1) % len(f.claims)
			f.left = min(f.claims[f.turn].ready, fetchRecords)
		}
		taken := f.takeFrom(f.turn, min(n, f.left))
		n, f.left = n-taken, f.left-taken
	}
}

func (f *fetcher) takeFrom(i int, most int64) int64 {
	c := &f.claims[i]
	n := min(most, c.ready)
	if c.position <= c.poison && c.position+n > c.poison {
		f.poisoned = true
		c.position--
	}
	c.position, c.ready = c.position+n, c.ready-n
	return n
}
