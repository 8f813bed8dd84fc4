package diagnose

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafkalag"
)

var update = flag.Bool("update", false, "rewrite the table in docs/findings.md")

// Codes lists the findings in diagnostic order.
func Codes() []string {
	var codes []string
	for _, r := range rules {
		codes = append(codes, r.code)
	}
	return codes
}

func TestACauseComesBeforeWhatItHides(t *testing.T) {
	codes := Codes()
	for i, r := range rules {
		if slices.Index(codes, r.code) != i || r.signal == "" || r.unlike == "" {
			t.Errorf("%s is doubled or undocumented", r.code)
		}
		for _, hidden := range r.explains {
			if slices.Index(codes, hidden) <= i {
				t.Errorf("%s hides %s, which does not come after it", r.code, hidden)
			}
		}
		if !strings.Contains(kafkalag.Skill, "`"+r.code+"`") {
			t.Errorf("SKILL.md does not mention %s", r.code)
		}
	}
}

func TestFindingsPageIsCurrent(t *testing.T) {
	const path = "../docs/findings.md"
	table := "<!-- rules -->\n| Code | Signal | Not to be confused with | Hides |\n|---|---|---|---|\n"
	for _, r := range rules {
		hides := strings.Replace(strings.Join(r.explains, ", "), strings.Join(symptoms, ", "), "all symptoms", 1)
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", r.code, r.signal, r.unlike, hides)
	}
	table += "\nThe symptoms are " + strings.Join(symptoms, ", ") + ".\n<!-- end -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, after := regexp.MustCompile(`(?s)<!-- rules -->.*<!-- end -->`).FindString(string(page)), table
	if *update && before != "" {
		if err := os.WriteFile(path, []byte(strings.Replace(string(page), before, after, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("run go test ./diagnose -update\n%s", diff)
	}
}
