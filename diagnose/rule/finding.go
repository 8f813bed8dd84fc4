package rule

import (
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// Status is the verdict on a group.
type Status string

// The verdicts.
const (
	StatusOK      Status = "OK"      // keeping up, or draining
	StatusWarn    Status = "WARN"    // at risk, or not recovering
	StatusError   Status = "ERROR"   // falling behind, or data lost
	StatusStop    Status = "STOP"    // nothing is being consumed
	StatusUnknown Status = "UNKNOWN" // too little could be seen
)

// A Finding is one cause, or one thing worth knowing.
type Finding struct {
	Code       string `json:"code"`
	Severity   string `json:"severity" jsonschema:"enum=critical,enum=warning,enum=info"`
	Confidence string `json:"confidence" jsonschema:"enum=sure,enum=likely"`
	Message    string `json:"message"`
	// Evidence is in sentences. Numbers repeats its figures for programs, with the unit in each name.
	Evidence []string           `json:"evidence"`
	Numbers  map[string]float64 `json:"numbers,omitempty"`
	// Locations are the places in the service's code that the evidence names.
	Locations []observation.Location `json:"locations,omitempty"`
	// Alternative is a cause that the broker cannot tell from this one.
	Alternative *Alternative `json:"alternative,omitempty"`
	// AlternativeCodes are the findings that it would be, or "healthy".
	AlternativeCodes []string `json:"alternative_codes,omitempty"`
	Remedies         []Remedy `json:"remedies"`
	// Avoid lists the tempting changes that would not help, or would do harm.
	Avoid []string `json:"avoid,omitempty"`

	// status is the verdict that this finding calls for. The severity follows from it.
	status Status
}

// An Alternative is a second possible cause, with the one check that decides.
type Alternative struct {
	Cause string `json:"cause"`
	Check string `json:"check"`
}

// A Remedy is a change for a person to review.
type Remedy struct {
	Action  string `json:"action"`
	Command string `json:"command,omitempty"`
	// Snippet is code or settings.
	Snippet string `json:"snippet,omitempty"`
	Cost    string `json:"cost,omitempty"`
}

const (
	sure   = "sure"
	likely = "likely"
	// healthy stands among the alternatives for no fault at all.
	healthy = "healthy"

	neverReset = "Do not reset offsets to shed the lag: the skipped records would never be processed."
)

// newFinding is sure until a rival is named.
func newFinding(status Status, format string, args ...any) *Finding {
	return &Finding{
		status: status, Confidence: sure, Message: fmt.Sprintf(format, args...),
		Evidence: []string{}, Remedies: []Remedy{}, Numbers: map[string]float64{},
	}
}

// rival names another explanation that the evidence leaves open, with the codes that it would have.
func (fi *Finding) rival(cause, check string, codes ...string) {
	if fi.Confidence = likely; fi.Alternative == nil {
		fi.Alternative = &Alternative{cause, check}
	} else {
		fi.Alternative.Cause, fi.Alternative.Check = fi.Alternative.Cause+" Or: "+cause, strings.TrimSpace(fi.Alternative.Check+" "+check)
	}
	for _, code := range codes {
		if !slices.Contains(fi.AlternativeCodes, code) {
			fi.AlternativeCodes = append(fi.AlternativeCodes, code)
		}
	}
}

// checkFirst puts the check of a finding that may be untrue before its first command.
func (fi *Finding) checkFirst() {
	if i := slices.IndexFunc(fi.Remedies, func(r Remedy) bool { return r.Command != "" }); i >= 0 && len(fi.AlternativeCodes) > 0 {
		fi.Remedies = slices.Insert(fi.Remedies, i, Remedy{Action: "Confirm the finding before any command. " + fi.Alternative.Check})
	}
}

// caveat follows the message of a finding that is not sure.
func (fi *Finding) caveat() string {
	if fi.Confidence == likely {
		return " This cause is likely, but not sure."
	}
	return ""
}

func (fi *Finding) advise(action, cost string) {
	fi.Remedies = append(fi.Remedies, Remedy{Action: action, Cost: cost})
}

func (fi *Finding) avoid(what ...string) { fi.Avoid = append(fi.Avoid, what...) }

func (fi *Finding) note(format string, args ...any) {
	fi.Evidence = append(fi.Evidence, fmt.Sprintf(format, args...))
}

func (fi *Finding) number(name string, value float64) {
	fi.Numbers[name] = words.Round(value)
}

// locate adds the innermost frame of a stack.
func (fi *Finding) locate(code []observation.Location) {
	if len(code) == 0 {
		return
	}
	if l := (observation.Location{File: quote.Text(code[0].File), Line: code[0].Line, Symbol: quote.Text(code[0].Symbol)}); !slices.Contains(fi.Locations, l) {
		fi.Locations = append(fi.Locations, l)
	}
}

func (fi *Finding) noteFailure(failure observation.Failure) {
	switch fi.locate(failure.Code); {
	case len(failure.Code) > 0:
		fi.note("The root exception is %s, from %s.", quote.Text(failure.Exception), placeOf(failure.Code[0]))
	case failure.Exception != "":
		fi.note("The root exception is %s.", quote.Text(failure.Exception))
	}
}

func (fi *Finding) isFault() bool { return fi.status != StatusOK }

func (s Status) severity() string {
	switch s {
	case StatusOK:
		return "info"
	case StatusError, StatusStop:
		return "critical"
	default:
		return "warning"
	}
}
