// Package review finds what is wrong with a repository's consumers before they ship.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkalag/diagnose"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/tuning"
)

// A Finding is one thing to mend or to read, with the places that it concerns. The first is the one to change.
type Finding struct {
	Code      string                 `json:"code"`
	Severity  string                 `json:"severity" jsonschema:"enum=critical,enum=warning,enum=info"`
	Message   string                 `json:"message"`
	Locations []observation.Location `json:"locations"`
	Questions []string               `json:"questions,omitempty"`
	service.Changes

	changes func() service.Changes
}

// inDoubt makes a finding information, if there is a reason to think that production is not affected.
func (f Finding) inDoubt(reason string) Finding {
	if reason != "" && f.Severity != Info {
		f.Severity, f.Message = Info, f.Message+" This is only information, because "+reason+"."
	}
	return f
}

// The severities, as a diagnosis has them.
const (
	Critical = "critical"
	Warning  = "warning"
	Info     = "info"
)

// A Rule is one kind of finding.
type Rule struct{ Code, Severity, Meaning string }

var (
	doesNotStart     = Rule{tuning.DoesNotStart, Critical, "The client or its framework refuses these settings at start-up."}
	fixedInstanceID  = Rule{tuning.DuplicateInstanceID, Critical, "Several instances run with one group.instance.id."}
	sessionRefused   = Rule{tuning.SessionOutOfRange, Warning, "A broker with default limits refuses the session timeout."}
	batchTooLong     = Rule{tuning.PollIntervalRisk, Warning, "A full batch does not fit the poll interval."}
	lateHeartbeat    = Rule{tuning.LateHeartbeat, Warning, "The heartbeat interval is over a third of the session timeout."}
	tooManyConsumers = Rule{"idle-members", Warning, "Instances times threads is more than the partitions."}
	sharedGroup      = Rule{"shared-group-id", Warning, "Two services have one group id."}
	unreadKey        = Rule{tuning.UnreadKey, Warning, "A key looks like a setting, and nothing reads it."}
	losesRecords     = Rule{"commit-can-lose-records", Warning, "Offsets can be committed past records that were not processed, or are never committed."}
	notDeployed      = Rule{"not-deployed", Info, "The live members are another number, or report other timeouts, than the files set."}
	pollLoop         = Rule{"poll-loop", Info, "A poll loop or a listener, with the questions to answer by reading it."}
)

// Rules has the most urgent first.
var Rules = []Rule{doesNotStart, fixedInstanceID, sessionRefused, batchTooLong, lateHeartbeat, tooManyConsumers, sharedGroup, unreadKey, losesRecords, notDeployed, pollLoop}

func (r Rule) at(locations []observation.Location, format string, args ...any) Finding {
	return Finding{Code: r.Code, Severity: r.Severity, Message: fmt.Sprintf(format, args...), Locations: list.Distinct(locations)}
}

// Facts are what is known of a consumer besides its files. A zero one is unknown.
type Facts struct {
	MsPerRecord float64
	Partitions  int
	Live        *diagnose.Verdict
	Audience    ref.Audience
}

// Repository reviews each service, and then all together with their neighbours. It leaves out what a comment silences.
func Repository(repo *service.Repository, services, neighbours []*service.Service, facts func(*service.Service) Facts) []Finding {
	var all []Finding
	for _, s := range services {
		all = append(all, consumer{s, facts(s)}.review()...)
	}
	all = slices.Concat(all, sharedGroups(slices.Concat(services, neighbours)), pollLoops(repo, services))
	// Listeners that share a file have its faults in common.
	seen := map[string]bool{}
	all = slices.DeleteFunc(all, func(f Finding) bool {
		id := fmt.Sprint(f.Code, f.Locations[0], f.Message)
		again := seen[id]
		seen[id] = true
		return again
	})
	all = unsilenced(repo, all)
	for i, f := range all {
		if f.changes != nil {
			all[i].Changes = f.changes()
		}
	}
	return all
}

// Sort puts the most urgent first.
func Sort(findings []Finding) {
	rank := func(f Finding) int { return slices.IndexFunc(Rules, func(r Rule) bool { return r.Code == f.Code }) }
	urgency := func(f Finding) int { return slices.Index([]string{Critical, Warning, Info}, f.Severity) }
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(urgency(a)-urgency(b), rank(a)-rank(b), strings.Compare(a.Locations[0].File, b.Locations[0].File),
			a.Locations[0].Line-b.Locations[0].Line)
	})
}

var (
	// silencer is followed by the codes that it silences.
	silencer    = lazy.Regexp(`kafka-lag:ignore\s+([a-z, -]+)`)
	commentLine = lazy.Regexp(`^\s*(#|!|;|//|/\*|\*)`)
)

func silences(line, code string) bool {
	found := silencer().FindStringSubmatch(line)
	return found != nil && slices.Contains(strings.FieldsFunc(found[1], func(r rune) bool { return r == ',' || r == ' ' }), code)
}

// unsilenced drops a finding with a comment at any of its places, or on a line of its own above. Poll loops are silenced one by one.
func unsilenced(repo *service.Repository, all []Finding) (kept []Finding) {
	for _, f := range all {
		places := len(f.Locations)
		f.Locations = slices.DeleteFunc(f.Locations, func(at observation.Location) bool {
			above, own := repo.Lines(at)
			return silences(own, f.Code) || commentLine().MatchString(above) && silences(above, f.Code)
		})
		if len(f.Locations) == places || f.Code == pollLoop.Code && len(f.Locations) > 0 {
			kept = append(kept, f)
		}
	}
	return kept
}
