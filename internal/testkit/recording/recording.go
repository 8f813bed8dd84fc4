// Package recording keeps observations of real incidents as test fixtures, and judges a diagnosis against what was staged.
package recording

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"kafkalag/diagnose"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
)

// Truth is what was staged, and so what a diagnosis must say.
type Truth struct {
	// Cause is the code of the first finding. It is blank for a healthy group.
	Cause string `json:"cause,omitempty"`
	// Also lists the other faults that are true of the group.
	Also []string `json:"also,omitempty"`
	// Says holds phrases of the answer, given every ACL.
	Says []string `json:"says,omitempty"`
	// FirstAction begins the first remedy, given every ACL.
	FirstAction string `json:"first_action,omitempty"`
	// Hidden says why the Describe ACL and one watch need not show it. It is blank if they must.
	Hidden string `json:"hidden,omitempty"`
	// Silent is true where all that one watch shows is silence. With the Describe ACL the cause need then only be a candidate.
	Silent bool `json:"silent,omitempty"`
}

// A Verdict is the part of a diagnosis that is judged.
type Verdict struct {
	Status     rule.Status
	Summary    string
	Findings   []rule.Finding
	Candidates []diagnose.Candidate
}

// SaysItKeepsUp reports whether a summary is that of a group which keeps up, and whose membership is not known for long enough.
func SaysItKeepsUp(summary string) bool {
	return strings.Contains(summary, " now, but its status is UNKNOWN.")
}

// Right is an error unless the verdict names the true cause first and no false one, or says that a healthy group keeps up.
func (t Truth) Right(v Verdict) error {
	faults := v.faults()
	switch {
	case t.Cause == "" && (v.Status != rule.StatusOK && !SaysItKeepsUp(v.Summary) || len(faults) > 0):
		return errors.New("a healthy group must be OK")
	case t.Cause != "" && (len(faults) == 0 || faults[0].Code != t.Cause):
		return fmt.Errorf("the first finding must be %s", t.Cause)
	case slices.ContainsFunc(faults, t.untrue):
		return errors.New("it names a fault that is not there")
	}
	return nil
}

// Acceptable is Right, with the phrases that every ACL must give. Of what is
// hidden from the Describe ACL, it asks only that the answer is harmless.
func (t Truth) Acceptable(v Verdict, fullACLs bool) error {
	if !fullACLs && t.Hidden != "" {
		return t.Harmless(v)
	}
	if !fullACLs && t.Silent && slices.ContainsFunc(v.Candidates, func(c diagnose.Candidate) bool { return c.Code == t.Cause }) {
		return nil
	}
	if faults := v.faults(); fullACLs && t.FirstAction != "" && len(faults) > 0 &&
		!strings.HasPrefix(faults[0].Remedies[0].Action, t.FirstAction) {
		return errors.Join(t.Right(v), fmt.Errorf("its first action must begin %q", t.FirstAction))
	}
	said := []string{v.Summary}
	for _, f := range v.Findings {
		said = append(said, fmt.Sprint(f, f.Alternative))
	}
	text := strings.Join(said, " ")
	for _, phrase := range t.Says {
		if fullACLs && !strings.Contains(text, phrase) {
			return errors.Join(t.Right(v), fmt.Errorf("it must say %q", phrase))
		}
	}
	return t.Right(v)
}

// Harmless is an error if the verdict is sure of a fault that is not there.
func (t Truth) Harmless(v Verdict) error {
	if slices.ContainsFunc(v.faults(), func(f rule.Finding) bool { return f.Confidence == "sure" && t.untrue(f) }) {
		return errors.New("it is sure of a fault that is not there")
	}
	return nil
}

func (t Truth) untrue(f rule.Finding) bool {
	return f.Code != t.Cause && !slices.Contains(t.Also, f.Code)
}

func (v Verdict) faults() []rule.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f rule.Finding) bool { return f.Severity == "info" })
}

// A Recording is one observation of a staged incident.
type Recording struct {
	Kafka       string                   `json:"kafka"`
	FullRights  bool                     `json:"full_rights"`
	Truth       Truth                    `json:"truth"`
	Observation *observation.Observation `json:"observation"`
}

// Save writes gzipped JSON.
func (r Recording) Save(path string) error {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	return errors.Join(json.NewEncoder(zip).Encode(r), zip.Close(), os.WriteFile(path, packed.Bytes(), 0o600))
}

// Load reads what Save wrote.
func Load(path string) (r Recording, err error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return r, err
	}
	err = json.NewDecoder(zip).Decode(&r)
	return r, err
}
