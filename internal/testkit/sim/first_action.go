package sim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/testkit/scenario"
)

// cures has, for each cause, the beginnings of the actions that end the simulated fault, or lead straight to what does.
var cures = map[string][]string{
	deployRegression:        {"Roll back"},
	sinkSaturated:           {"Batch the writes"},
	slowProcessing:          {"Make each record cheaper"},
	"hot-partition":         {"Spread the load at the producer"},
	"uneven-assignment":     {"Use an assignor that balances", "No built-in assignor weighs"},
	"slow-member":           {"Compare that instance with its peers"},
	"group-stalled":         {"Check what all members depend on", "Take a thread dump"},
	"member-stalled":        {"Take a thread dump"},
	partitionStalled:        {"Search the owner's log for that offset"},
	openTransaction:         {"Find that producer"},
	"no-consumers":          {"Start the service"},
	"offsets-rewound":       {"Find the cause: an offset reset"},
	offsetsSkipped:          {"If they were not processed"},
	"input-stopped":         {"Look at the producers"},
	poisonRecord:            {"Find the exception"},
	pollIntervalRisk:        smallerBatches,
	"short-lived-consumers": {"Create one consumer", "Find what restarts them"},
}

var (
	smallerBatches = []string{"Lower max.poll.records", "Take fewer records"}
	scaleAction    = regexp.MustCompile(`^Scale the service to (\d+) consumers`)
)

// firstAction passes over the check that a finding in doubt puts before a command.
func firstAction(f rule.Finding) string {
	i := slices.IndexFunc(f.Remedies, func(r rule.Remedy) bool { return !strings.HasPrefix(r.Action, "Confirm the finding") })
	if i < 0 {
		return ""
	}
	return f.Remedies[i].Action
}

// helps reports whether an action, for the finding of a code, is the right first one.
func (r *Run) helps(code, action string, view View) bool {
	s, right := r.Scenario, cures[code]
	switch {
	case s.Truth.Upstream != "" && view != Pastes && s.Age-s.Truth.Onset.At < lookBack:
		right = []string{"Diagnose group " + strconv.Quote(s.Truth.Upstream)}
	case code == tooFewConsumers:
		return r.scalesWell(action)
	case code == rebalanceStorm && strings.HasPrefix(action, "Give the consumers' and the coordinator's"):
		// The logs tell how members end, where the view hides the timeouts or they are alike.
		return view != OffsetsLog || s.Group.PollInterval < s.Group.SessionTimeout+2*s.Group.Heartbeat
	case code == rebalanceStorm && (s.Operators.Kills != nil || s.Operators.PerRequest != nil):
		right = []string{"Find what kills", "Find what restarts"}
	case code == rebalanceStorm:
		right = smallerBatches
	}
	return slices.ContainsFunc(right, func(beginning string) bool { return strings.HasPrefix(action, beginning) })
}

// scalesWell takes a small step up, or, where the sink has room, any count up to one that leaves no member short.
func (r *Run) scalesWell(action string) bool {
	found := scaleAction.FindStringSubmatch(action)
	if found == nil {
		return false
	}
	count, _ := strconv.Atoi(found[1])
	s, members := r.Scenario, r.readers()
	if s.Topics[0].Readers != nil { // the count may be of the whole group
		members = s.Group.Members
	}
	most := members + (members+1)/2
	if s.Work.SinkRate == 0 {
		partitions := s.Topics[0].Partitions
		each := max(1, int(scenario.TargetLoad/r.load(r.partitions[0])))
		most = max(most, int((1+sizingTolerance)*float64((partitions+each-1)/each))+1+members-r.readers())
	}
	return count > r.readers() && count <= min(most, s.Partitions())
}
