package diagnose_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"kafkalag/diagnose"
	"kafkalag/internal/observation"
)

// renamed gives a recording in which the group, its topics and its clients have names that end in odd.
func renamed(t *testing.T, name, odd string) *observation.Observation {
	o := recorded(name)
	text, _ := json.Marshal(o)
	escaped, _ := json.Marshal(odd)
	suffix := string(escaped[1 : len(escaped)-1])
	edited := strings.NewReplacer(`"`+o.Group.ID+`"`, `"`+o.Group.ID+suffix+`"`,
		`"client_id":"`, `"client_id":"`+suffix, `"instance_id":"`, `"instance_id":"`+suffix, `"host":"`, `"host":"`+suffix,
		`"transactional_id":"`, `"transactional_id":"`+suffix).Replace(string(text))
	o = new(observation.Observation)
	if err := json.Unmarshal([]byte(edited), o); err != nil {
		t.Fatal(err)
	}
	return o
}

// Each suggested command is run by a real shell, in which Kafka's tools only print their arguments.
func TestOddNamesStayText(t *testing.T) {
	const injected = "INJECTED"
	for _, odd := range []string{`'; echo INJ''ECTED; '`, `" $(echo INJ""ECTED) ` + "`echo INJ''ECTED`",
		"\n echo INJ''ECTED \x1b[2J\u202e\r"} {
		var commands []string
		for _, name := range names() {
			o := renamed(t, name, odd)
			d := diagnose.Diagnose(o)
			said := []string{d.Summary, diagnose.Diagnose(o).Verify().Summary}
			for _, f := range d.Findings {
				said = slices.Concat(said, []string{f.Message}, f.Evidence, f.Avoid)
				for _, remedy := range f.Remedies {
					if said = append(said, remedy.Action, remedy.Cost, remedy.Command); remedy.Command != "" {
						commands = append(commands, "show "+remedy.Command)
					}
				}
			}
			if text := strings.Join(said, " "); strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("%s: a control character got through: %q", name, text)
			}
		}
		out, err := exec.Command("sh", "-ec", `show() { printf '%s\n' "$@"; }`+"\n"+strings.Join(commands, "\n")).CombinedOutput()
		if err != nil || strings.Contains(string(out), injected) {
			t.Errorf("a name ran as a command: %v\n%s", err, out)
		}
		if whole := strings.Contains(string(out), odd+"\n"); whole == strings.Contains(odd, "\n") {
			t.Errorf("a printable name must arrive as one whole argument, and any other give way to a placeholder:\n%s", out)
		}
	}
}
