package kafkalag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kafkalag/internal/testkit/mcptest"
)

// TestReleasedSurfaceRemains compares lists of facts, one to a line, such as "argument list_groups.limit is integer".
// Those in testdata are true of commit ac458f8, so a failure is mended in the program, or else is a break for CHANGELOG.md.
func TestReleasedSurfaceRemains(t *testing.T) {
	binary, err := mcptest.Build(t.TempDir())
	check(t, err)
	today := surfaceOf(t, binary, "docs/findings.md")
	released := strings.Split(strings.TrimSpace(string(read(t, "testdata/released.txt"))), "\n")
	for _, fact := range released {
		if !slices.ContainsFunc(today, func(now string) bool { return now == fact || widens(now, fact) }) {
			t.Errorf("no longer true: %s", fact)
		}
	}
	for _, fact := range today {
		if restrictsReleasedInput(fact, released) {
			t.Errorf("a call that the release took is now refused: %s", fact)
		}
	}
}

func surfaceOf(t *testing.T, binary mcptest.Binary, findingsPage string) []string {
	facts := slices.Concat(toolFacts(t, binary), commandFacts(t, binary), variableFacts(t, binary))
	for _, row := range findingRow.FindAllSubmatch(read(t, findingsPage), -1) {
		facts = append(facts, fmt.Sprintf("finding %s", row[1]))
	}
	slices.Sort(facts)
	return slices.Compact(facts)
}

var (
	findingRow  = regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|")
	commandRow  = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)
	flagRow     = regexp.MustCompile(`(?m)^  (?:(-\w), | {4})(--[a-z-]+)( \S)?`)
	variable    = regexp.MustCompile(`\(env\s+(\w+)\)`)
	bound       = regexp.MustCompile(`^(argument \S+ (minimum|maximum)) (\S+)$`)
	requirement = regexp.MustCompile(`^argument (\S+)\.\w+ is required$`)
)

// widens reports whether now is the released bound of an argument, moved outwards.
func widens(now, released string) bool {
	was := bound.FindStringSubmatch(released)
	if was == nil || !strings.HasPrefix(now, was[1]+" ") {
		return false
	}
	before, _ := strconv.ParseFloat(was[3], 64)
	after, _ := strconv.ParseFloat(strings.TrimPrefix(now, was[1]+" "), 64)
	return (after > before) == (was[2] == "maximum")
}

// restrictsReleasedInput reports whether a fact newly requires an argument of a released tool.
func restrictsReleasedInput(fact string, released []string) bool {
	required := requirement.FindStringSubmatch(fact)
	return required != nil && slices.Contains(released, "argument "+required[1]+" is object") && !slices.Contains(released, fact)
}

type schema struct {
	Type             any
	Enum             []any
	Minimum, Maximum json.Number
	Required         []string
	Properties       map[string]schema
	Items            *schema
}

func toolFacts(t *testing.T, binary mcptest.Binary) (facts []string) {
	agent := binary.Serve(t, "--offline")
	for _, tool := range agent.Tools {
		encoded, err := json.Marshal(tool)
		check(t, err)
		var definition struct{ InputSchema schema }
		check(t, json.Unmarshal(encoded, &definition))
		var result schema
		check(t, json.Unmarshal(agent.Results[tool.Name], &result))
		facts = slices.Concat(facts, definition.InputSchema.facts("argument "+tool.Name), result.facts("result "+tool.Name))
	}
	return facts
}

func (s schema) facts(path string) []string {
	facts := []string{fmt.Sprintf("%s is %v", path, s.Type)}
	for _, value := range s.Enum {
		facts = append(facts, fmt.Sprintf("%s may be %v", path, value))
	}
	if s.Minimum != "" {
		facts = append(facts, fmt.Sprintf("%s minimum %s", path, s.Minimum))
	}
	if s.Maximum != "" {
		facts = append(facts, fmt.Sprintf("%s maximum %s", path, s.Maximum))
	}
	for _, name := range s.Required {
		facts = append(facts, fmt.Sprintf("%s.%s is required", path, name))
	}
	for name, property := range s.Properties {
		facts = append(facts, property.facts(path+"."+name)...)
	}
	if s.Items != nil {
		facts = append(facts, s.Items.facts(path+"[]")...)
	}
	return facts
}

// commandFacts reads the help of a command, and of every command below it.
func commandFacts(t *testing.T, binary mcptest.Binary, command ...string) []string {
	help, err := exec.Command(string(binary), slices.Concat(command, []string{"--help"})...).Output()
	check(t, err)
	name := strings.Join(slices.Concat([]string{"command kafka-lag"}, command), " ")
	facts := []string{name}
	for _, flag := range flagRow.FindAllStringSubmatch(string(help), -1) {
		short, long, takesValue := flag[1], flag[2], flag[3] != ""
		if takesValue {
			long += " VALUE"
		}
		facts = append(facts, name+" "+long)
		if short != "" {
			facts = append(facts, name+" "+short)
		}
	}
	for _, match := range variable.FindAllSubmatch(help, -1) {
		facts = append(facts, fmt.Sprintf("variable %s", match[1]))
	}
	for _, row := range commandRow.FindAllSubmatch(help, -1) {
		facts = append(facts, commandFacts(t, binary, slices.Concat(command, []string{string(row[1])})...)...)
	}
	return facts
}

// variableFacts looks in the program itself for the variables that have no flag, and so are in no help.
func variableFacts(t *testing.T, binary mcptest.Binary) (facts []string) {
	program := read(t, string(binary))
	for _, name := range []string{"KAFKA_LAG_PROMETHEUS_TOKEN", "KAFKA_LAG_PROMETHEUS_USERNAME", "KAFKA_LAG_PROMETHEUS_PASSWORD", "KAFKA_OPTS"} {
		if bytes.Contains(program, []byte(name)) {
			facts = append(facts, "variable "+name)
		}
	}
	return facts
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
