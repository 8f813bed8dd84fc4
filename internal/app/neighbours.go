package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/diagnose/triage"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

const (
	// A listing serves diagnoses for up to listingLife, about the length of one round of questions on an incident. One that
	// watches its group anyway renews it after listingFresh, since that costs it no time.
	listingLife, listingFresh = 5 * time.Minute, time.Minute
	// lookAroundTime holds a listing over a link of 150 ms, and ends within the short watch.
	lookAroundTime = 12 * time.Second
	// widestNeighbour is the most partitions of a group that is worth reading a second time, in a listing.
	widestNeighbour = 1000
)

// partSharedCauses is the look at the other groups.
const partSharedCauses observation.Part = "shared-causes"

// A listing is what a look at all groups showed. One that failed is kept too, so that each diagnosis does not wait for another.
type listing struct {
	at     time.Time
	cases  []triage.Case
	causes []triage.SharedCause
	err    error
}

// serves reports whether it still tells of trouble that began at since. One made early in an incident soon does not: other groups may take longer to show it.
func (l *listing) serves(since time.Time, watches bool) bool {
	if l == nil || l.at.Before(since) {
		return false
	}
	age := time.Since(l.at)
	return age <= listingFresh || !watches && age <= min(listingLife, l.at.Sub(since))
}

// neighbours tell one diagnosis whether other groups share its trouble: from the last listing, or else from one that runs beside it.
type neighbours struct {
	app    *App
	call   Call
	cancel context.CancelFunc
	window *time.Duration
	// troubled is true once the group has shown trouble that others may share. done is nil unless a listing was begun.
	troubled bool
	done     chan struct{}
}

// lookAround reads nothing yet. The caller must stop it.
func (a *App) lookAround(c Call, window *time.Duration) *neighbours {
	n := &neighbours{app: a, call: c, window: window}
	n.call.Context, n.cancel = context.WithCancel(c.Context)
	return n
}

func (n *neighbours) stop() {
	n.cancel()
	n.wait()
}

func (n *neighbours) wait() {
	if n.done != nil {
		<-n.done
	}
}

// needs are those of a diagnosis, which is the first to know that the group is in trouble.
func (n *neighbours) needs(v *diagnose.Verdict) observation.Needs {
	if n.done != nil || len(v.Observation.Partitions) > widestNeighbour {
		return v.Needs
	}
	var since time.Time
	since, n.troubled = triage.MayShareCause(v)
	if watches := *cmp.Or(n.window, &v.Needs.Watch) > v.Observation.Watched; n.troubled && !n.app.listing.Load().serves(since, watches) {
		n.done = make(chan struct{})
		go n.list()
	}
	return v.Needs
}

func (n *neighbours) list() {
	defer close(n.done)
	limit := lookAroundTime
	if deadline, set := n.call.Deadline(); set {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(n.call, limit)
	defer cancel()
	var l listing
	func() {
		defer survive("listing the other groups", &l.err)
		var t *ranking
		if t, l.err = n.app.rankGroups(ctx, "", ""); l.err == nil {
			l.cases, l.causes = t.cases(), t.causes
		} else if ctx.Err() != nil {
			l.err = errors.New("the " + words.Duration(limit) + " allowed for that ran out")
		}
	}()
	if l.at = time.Now(); n.call.Err() == nil {
		n.app.listing.Store(&l)
	}
}

// readInFull reads groups as a diagnosis does, short of watching. It leaves out those that fail.
func (n *neighbours) readInFull(groups []string) (cases []triage.Case) {
	ctx, cancel := context.WithTimeout(n.call, lookAroundTime/2)
	defer cancel()
	q := ForDiagnosis()
	q.Window = new(time.Duration(0))
	var mu sync.Mutex
	var reads errgroup.Group
	for _, group := range groups {
		reads.Go(func() (err error) {
			defer survive("reading another group", &err)
			v, err := n.app.observe(Call{Context: ctx, Audience: n.call.Audience}, group, q)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				cases = append(cases, triage.Of(v, len(v.Faults()) > 0))
			}
			return err
		})
	}
	_ = reads.Wait() // the diagnosis stands without them
	return cases
}

// mention adds the group that feeds this one and the incident that it is part of, unless it has recovered.
func (n *neighbours) mention(d *Diagnosis) {
	n.wait()
	last := n.app.listing.Load()
	if last == nil || time.Since(last.at) > listingLife || d.Observation.Past || d.Status == rule.StatusOK {
		return
	}
	if last.err != nil && n.troubled {
		d.Skipped = append(d.Skipped, observation.Gap{
			Part: partSharedCauses, Reason: n.call.Sprintf("The other groups were not read: %v.", last.err), Remedy: n.call.Sprintf("Run %s.", ref.ListGroups),
		})
	}
	cases := triage.Renewed(last.cases, n.readInFull(triage.MayFeed(d.Verdict, last.cases)))
	d.Upstream = triage.AddUpstream(n.call.Audience, d.Verdict, cases)
	d.Summary, d.Headline = d.Verdict.Summary, d.Verdict.Headline
	if i := slices.IndexFunc(last.causes, func(s triage.SharedCause) bool { return s.Includes(d.Observation.Group.ID) }); i >= 0 {
		d.SharedCauses = last.causes[i : i+1]
		text := " Other groups have the same trouble. " + last.causes[i].Message
		if time.Since(last.at) > listingFresh {
			text += " The others were last read " + words.When(last.at.UTC(), time.Now()) + "."
		}
		d.Summary, d.Headline = d.Summary+text, d.Headline+text
	}
}
