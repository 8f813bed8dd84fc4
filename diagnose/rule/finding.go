package rule

import (
	"fmt"
	"math"
	"slices"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// Status says how bad a group's state is.
type Status string

// The statuses.
const (
	StatusOK      Status = "OK"      // keeping up, or draining
	StatusWarn    Status = "WARN"    // at risk, or not recovering
	StatusError   Status = "ERROR"   // falling behind, or data lost
	StatusStop    Status = "STOP"    // nothing is being consumed
	StatusUnknown Status = "UNKNOWN" // too little could be seen
)

// Compare puts the better status first.
func (s Status) Compare(other Status) int {
	order := []Status{StatusOK, StatusUnknown, StatusWarn, StatusError, StatusStop}
	return slices.Index(order, s) - slices.Index(order, other)
}

// A Finding is one cause, or one thing worth knowing. Its rule leaves the code, the severity, the confidence and the alternatives blank.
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
	// Alternative is the first rival that is not ruled out, and OtherAlternatives are the rest.
	Alternative       *Alternative  `json:"alternative,omitempty"`
	OtherAlternatives []Alternative `json:"other_alternatives,omitempty"`
	// AlternativeCodes are the findings that they would be, or "healthy".
	AlternativeCodes []string `json:"alternative_codes,omitempty"`
	Remedies         []Remedy `json:"remedies"`
	// Avoid lists the tempting changes that would not help, or would do harm.
	Avoid []string `json:"avoid,omitempty"`

	// Status is the least that a group with this finding has.
	Status Status `json:"-"`
}

// An Alternative is another possible cause, with the one check that decides.
type Alternative struct {
	Cause string `json:"cause"`
	Check string `json:"check"`
}

// Alternatives gives all of them.
func (fi Finding) Alternatives() []Alternative {
	if fi.Alternative == nil {
		return nil
	}
	return append([]Alternative{*fi.Alternative}, fi.OtherAlternatives...)
}

// IsFault is false for information.
func (fi Finding) IsFault() bool { return fi.Status != StatusOK }

// A Remedy is a change for a person to review.
type Remedy struct {
	Action  string `json:"action"`
	Command string `json:"command,omitempty"`
	// Snippet is code or settings.
	Snippet string `json:"snippet,omitempty"`
	Cost    string `json:"cost,omitempty"`
	// ReadOnly is true where the Command changes nothing, and so needs no check before it.
	ReadOnly bool `json:"-"`
}

const neverReset = "Do not reset offsets to shed the lag: the skipped records would never be processed."

func newFinding(status Status, format string, args ...any) *Finding {
	return &Finding{Status: status, Message: fmt.Sprintf(format, args...), Evidence: []string{},
		Remedies: []Remedy{}, Numbers: map[string]float64{}}
}

func (fi *Finding) advise(action, cost string) {
	fi.Remedies = append(fi.Remedies, Remedy{Action: action, Cost: cost})
}

func (fi *Finding) avoid(what ...string) { fi.Avoid = append(fi.Avoid, what...) }

func (fi *Finding) note(format string, args ...any) {
	fi.Evidence = append(fi.Evidence, fmt.Sprintf(format, args...))
}

// number leaves out one that is not known.
func (fi *Finding) number(name string, value float64) {
	if !math.IsNaN(value) {
		fi.Numbers[name] = words.Round(value)
	}
}

// locate adds the innermost frame of a stack.
func (fi *Finding) locate(code []observation.Location) {
	if len(code) == 0 {
		return
	}
	l := observation.Location{File: quote.Text(code[0].File), Line: code[0].Line, Symbol: quote.Text(code[0].Symbol)}
	if !slices.Contains(fi.Locations, l) {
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
