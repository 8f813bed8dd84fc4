package diagnose

import (
	"fmt"

	"kafkalag/internal/words"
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
	// Alternative is a cause that the broker cannot tell from this one.
	Alternative *Alternative `json:"alternative,omitempty"`
	Remedies    []Remedy     `json:"remedies"`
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
	Cost    string `json:"cost,omitempty"`
}

const (
	sure   = "sure"
	likely = "likely"

	neverReset = "Do not reset offsets to shed the lag: the skipped records would never be processed."
)

func newFinding(status Status, isSure bool, format string, args ...any) *Finding {
	finding := &Finding{
		status: status, Confidence: likely, Message: fmt.Sprintf(format, args...),
		Evidence: []string{}, Remedies: []Remedy{}, Numbers: map[string]float64{},
	}
	if isSure {
		finding.Confidence = sure
	}
	return finding
}

func (fi *Finding) note(format string, args ...any) {
	fi.Evidence = append(fi.Evidence, fmt.Sprintf(format, args...))
}

func (fi *Finding) number(name string, value float64) {
	fi.Numbers[name] = words.Round(value)
}

// rank keeps faults in the order of the rules, and puts information after them.
func (fi *Finding) rank() int {
	if fi.status == StatusOK {
		return 1
	}
	return 0
}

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
