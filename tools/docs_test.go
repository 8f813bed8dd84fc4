package tools

import (
	"fmt"
	"strings"
	"testing"

	"kafkalag/internal/app"
	"kafkalag/internal/testkit/golden"
)

func TestTheToolReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	for _, job := range app.Jobs {
		job = forAgents(job)
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Argument | Value | Meaning |\n|---|---|---|\n", job.Name, strings.ReplaceAll(job.Description, "__consumer_offsets", "`__consumer_offsets`"))
		for _, arg := range job.Arguments {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", arg.Name, valueOf(arg), arg.Help)
		}
		var fields []string
		for name := range outputSchema(job).Properties.KeysFromOldest() {
			if name != "summary" && name != "skipped" && name != "left_out" && name != "cluster" {
				fields = append(fields, name)
			}
		}
		fmt.Fprintf(&page, "\nResult: `%s`.\n", strings.Join(fields, "`, `"))
	}
	golden.Section(t, "../docs/tools.md", "tools", page.String())
}

func valueOf(arg app.Argument) string {
	switch {
	case arg.Required:
		return string(arg.Type) + ", required"
	case len(arg.Choices) > 0:
		return "`" + strings.Join(arg.Choices, "`, `") + "`"
	case arg.Type == app.Integer || arg.Type == app.Number:
		return arg.Range()
	}
	return string(arg.Type)
}
