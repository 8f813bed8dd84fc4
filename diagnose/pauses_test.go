package diagnose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/history"
	"kafkalag/internal/testkit/sim"
	"kafkalag/internal/testkit/story"
)

// A sampledGroup has two members with one partition each, which takes 10 records a second. Times are seconds.
type sampledGroup struct {
	// life numbers a member's restarts, and committed is how many seconds of its input it has committed. Both may be nil.
	life, committed func(member, at int) int
	// moves gives each life another host, as new pods have.
	moves bool
	empty bool
	// oneUntil is when the second member joins, if the first has both partitions before that.
	oneUntil int
	// epoch makes it a KIP-848 group.
	epoch func(at int) int
}

const sampledFrom, runLength = 10_000, 40

func (g sampledGroup) at(second int) *observation.Observation {
	o := &observation.Observation{
		At: story.At(float64(second)), Watched: runLength * time.Second,
		Group: observation.Group{ID: "g", Type: observation.Classic, ProtocolType: "consumer", State: observation.Stable},
	}
	if g.epoch != nil {
		o.Group.Type, o.Group.Epoch = observation.Consumer, new(int32(g.epoch(second)))
	}
	for i := range 2 {
		life, committed, end := 0, second/5*5, int64(10*(sampledFrom+second))
		if g.life != nil {
			life = g.life(i, second)
		}
		if g.committed != nil {
			committed = g.committed(i, committed)
		}
		m := observation.Member{ID: fmt.Sprint(i, "-", life), ClientID: "c", Host: fmt.Sprint("/", i), Topics: []string{"t"},
			Assigned: []observation.Assignment{{Topic: "t", Partitions: []int32{int32(i)}}}}
		if g.moves {
			m.Host = m.ID
		}
		o.Group.Members = append(o.Group.Members, m)
		o.Partitions = append(o.Partitions, observation.Partition{
			PartitionID: observation.PartitionID{Topic: "t", Index: int32(i)},
			Committed:   new(int64(10 * (sampledFrom + committed))), Log: &observation.Log{LastStable: end, End: end},
			FirstUnread: &observation.Dating{At: story.At(float64(committed)), Precision: observation.Exact},
		})
	}
	if g.empty {
		o.Group.State, o.Group.Members = observation.Empty, nil
	}
	if second < g.oneUntil {
		o.Group.Members = o.Group.Members[:1]
		o.Group.Members[0].Assigned[0].Partitions = []int32{0, 1}
	}
	return o
}

// runs watches the group from each of the times on, and gives the last verdict.
func (g sampledGroup) runs(r *history.Recorder, starts ...int) *diagnose.Verdict {
	var o *observation.Observation
	for _, start := range starts {
		for second := start; second <= start+runLength; second++ {
			o = g.at(second)
			r.Members(o.At, o.Group)
			r.Offsets(o.At, o.Partitions)
		}
	}
	o.History, _ = r.History(o.At.Add(-time.Hour))
	for i := range o.Partitions {
		p := &o.Partitions[i]
		p.Commits, p.SeenEnds = r.Marks(p.PartitionID, o.History.From, o.At)
	}
	return diagnose.Diagnose(o)
}

func TestTwoRunsAPollIntervalApart(t *testing.T) {
	every := func(seconds int) func(_, at int) int { return func(_, at int) int { return at / seconds } }
	inPause := func(_, at int) int { return min(1, at/200) }
	rewound := func(_, at int) int { return at - 700*inPause(0, at) }
	stuck := func(_, _ int) int { return -600 }
	for name, c := range map[string]struct {
		sampledGroup
		want, says string
	}{
		"healthy":       {sampledGroup{}, "OK", ""},
		"stalled":       {sampledGroup{committed: stuck}, "STOP group-stalled", "for 380 s"},
		"one stalled":   {sampledGroup{committed: func(m, at int) int { return []int{-600, at}[m] }}, "ERROR member-stalled", "for 380 s"},
		"just stalled":  {sampledGroup{committed: func(_, at int) int { return min(at, 320) }}, "UNKNOWN", ""},
		"rewound":       {sampledGroup{committed: rewound}, "offsets-rewound", "between two samples"},
		"deployed":      {sampledGroup{life: inPause}, "UNKNOWN", "changed between two samples"},
		"crash loop":    {sampledGroup{life: every(100), committed: stuck}, "STOP rebalance-storm", "At least"},
		"stuck, pods":   {sampledGroup{life: inPause, committed: stuck, moves: true}, "STOP", "Nothing has been consumed for 380 s"},
		"seen again":    {sampledGroup{life: every(120)}, "WARN rebalance-storm", ""},
		"one restarts":  {sampledGroup{life: func(m, at int) int { return m * (at + 80) / 100 }}, "WARN rebalance-storm", ""},
		"storm, cured":  {sampledGroup{life: func(_, at int) int { return min(at, 200) / 10 }}, "UNKNOWN", "keeps up"},
		"storm, pods":   {sampledGroup{life: func(_, at int) int { return min(at, 200) / 10 }, moves: true}, "UNKNOWN", "keeps up"},
		"epoch, storm":  {sampledGroup{life: every(100), epoch: func(at int) int { return 50 + at/100*4 }}, "WARN rebalance-storm", ""},
		"epoch, deploy": {sampledGroup{life: inPause, epoch: func(at int) int { return 50 + 4*inPause(0, at) }}, "UNKNOWN", ""},
		"epoch, rejoin": {sampledGroup{epoch: func(at int) int { return 50 + 2*inPause(0, at) }}, "UNKNOWN", ""},
		"epoch, evicted": {
			sampledGroup{committed: stuck, epoch: func(at int) int { return 50 + 4*inPause(0, at) }}, "STOP rebalance-storm", "",
		},
	} {
		v := c.runs(new(history.Recorder), 0, 340)
		got, text := string(v.Status), v.Summary
		if faults := v.Faults(); len(faults) > 0 {
			got, text = got+" "+faults[0].Code, text+strings.Join(faults[0].Evidence, " ")
		}
		if !strings.HasSuffix(got, c.want) || !strings.Contains(text, c.says) {
			t.Errorf("%s: want %s and %q, got %s: %s", name, c.want, c.says, got, text)
		}
	}
}

func TestAThirdRunSettlesAGroupThatWasDeployed(t *testing.T) {
	g := sampledGroup{life: func(_, at int) int { return min(1, at/200) }}
	if v := g.runs(new(history.Recorder), 0, 340).Verify(); v.Passed {
		t.Error(v.Summary)
	}
	if v := g.runs(new(history.Recorder), 0, 340, 680); v.Status != "OK" || !v.Verify().Passed {
		t.Error(v.Summary, v.Verify().Summary)
	}
}

func TestAScalingStepThatBoughtNothingIsRememberedAcrossAPause(t *testing.T) {
	for name, c := range map[string]struct {
		scaledAt, percentAfter int
		starts                 []int
		want                   string
	}{
		"a server is restarted": {100, 40, []int{0, 40, 80, 120, 160, 200, 600}, "sink-saturated"},
		"between two runs":      {100, 40, []int{0, 600}, "sink-saturated"},
		"a step that helped":    {100, 70, []int{0, 600}, "slow-processing"}, // since there is no partition for a third member,
		"the step is not known": {100, 40, []int{600}, "slow-processing"},
	} {
		g := sampledGroup{oneUntil: c.scaledAt, committed: func(_, at int) int {
			return -600 + (40*min(at, c.scaledAt)+c.percentAfter*max(0, at-c.scaledAt))/100
		}}
		if v := g.runs(new(history.Recorder), c.starts...); len(v.Faults()) == 0 || v.Faults()[0].Code != c.want {
			t.Errorf("%s: %s", name, v.Summary)
		}
	}
}

func TestAnEmptyGroupIsStoppedAtTheSecondRunAndHasItsCauseAtTheThird(t *testing.T) {
	g := sampledGroup{empty: true, committed: func(_, _ int) int { return -5000 }}
	if v := g.runs(new(history.Recorder), 0, 340); v.Status != "STOP" || len(v.Faults()) > 0 {
		t.Error(v.Summary)
	}
	if v := g.runs(new(history.Recorder), 0, 340, 680); v.Finding("no-consumers") == nil {
		t.Error(v.Summary)
	}
}

func TestARunThatReadOnlyMembersShowsNoStall(t *testing.T) {
	r, g := new(history.Recorder), sampledGroup{committed: func(_, _ int) int { return -600 }}
	r.Members(g.at(0).At, g.at(0).Group)
	if v := g.runs(r, 340); v.Status != "UNKNOWN" {
		t.Error(v.Summary)
	}
}

func TestASecondRunNamesMoreFaultsThanAFirst(t *testing.T) {
	t.Parallel()
	named := map[sim.View]int{}
	for seed := range uint64(sliceSeeds) {
		if kind := sim.KindOf(seed); !strings.Contains(kind, "stalled") && !strings.Contains(kind, "storm") {
			continue
		}
		run := sim.Generate(seed)
		for _, view := range []sim.View{sim.FirstCall, sim.SecondRun} {
			answer, err := run.Ask(view)
			if err != nil {
				t.Fatal(err)
			}
			verdict, err := run.Judge(answer)
			if err != nil || verdict.Sure || verdict.FalsePass {
				t.Errorf("seed %d, %s: %v %s", seed, view, err, answer.Diagnosis.Summary)
			}
			if verdict.Outcome == sim.Right && len(answer.Diagnosis.Faults()) > 0 {
				named[view]++
			}
		}
	}
	if t.Log(named); named[sim.SecondRun] < 2*max(1, named[sim.FirstCall]) {
		t.Errorf("got %v", named)
	}
}
