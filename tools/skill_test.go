package tools

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kafkalag"
)

func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// Another test sees that SKILL.md names every tool. This one sees that it, the prompts and the
// instructions name nothing unreal: an argument, a field or a value must belong to a tool of the same section.
func TestTextsForAgentsUseRealNames(t *testing.T) {
	findings, err := os.ReadFile("../docs/findings.md") // a test of the rules keeps it current
	ok(t, err)
	definitions := map[string]string{}
	agent := agentFor(t, Config{})
	for _, tool := range agent.Tools {
		definitions[tool.Name] = string(mustJSON(tool)) + string(agent.Results[tool.Name])
	}
	check := func(text, namePattern string) {
		known := definitions["diagnose_group"]
		for name, definition := range definitions {
			if strings.Contains(text, name) {
				known += definition
			}
		}
		for _, name := range matches(namePattern, text) {
			if !strings.Contains(known, `"`+name+`"`) && !strings.Contains(string(findings), "\n| `"+name+"` |") {
				t.Errorf("there is no %s, in: %.60s", name, text)
			}
		}
	}
	for section := range strings.SplitSeq(kafkalag.Skill, "\n#") {
		check(section, "`([A-Za-z][\\w-]*)`")
	}
	const snakeCase = `\b([a-z]+_[a-z_]+)\b`
	check(instructions, snakeCase)
	for _, p := range prompts() {
		check(promptText(t, p.Prompt.Name, nil), snakeCase)
	}
}
