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
	explained, firstWithResult := map[string]bool{}, map[string]string{}
	for _, job := range app.Jobs {
		job = forAgents(job)
		purpose, _, _ := strings.Cut(job.Description, ". ")
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n\n", job.Name, strings.TrimSuffix(purpose, "."))
		for _, arg := range job.Arguments {
			line := fmt.Sprintf("- `%s`%s: %s", arg.Name, valueOf(arg), arg.Help)
			if explained[line] {
				fmt.Fprintf(&page, "- `%s`%s\n", arg.Name, valueOf(arg))
			} else {
				fmt.Fprintln(&page, line)
			}
			explained[line] = true
		}
		result := resultOf(job)
		if first, ok := firstWithResult[result]; ok {
			result = "as for `" + first + "`"
		} else {
			firstWithResult[result] = job.Name
		}
		fmt.Fprintf(&page, "\nResult: %s.\n", result)
	}
	golden.Section(t, "../docs/tools.md", "tools", page.String())
}

func resultOf(job app.Job) string {
	var fields []string
	for name := range outputSchema(job).Properties.KeysFromOldest() {
		if name != "summary" && name != "skipped" && name != "left_out" && name != "cluster" {
			fields = append(fields, name)
		}
	}
	return "`" + strings.Join(fields, "`, `") + "`"
}

func valueOf(arg app.Argument) string {
	switch {
	case arg.Required:
		return " (required)"
	case len(arg.Choices) > 0:
		return " (`" + strings.Join(arg.Choices, "`, `") + "`)"
	case arg.Type == app.Integer || arg.Type == app.Number:
		return " (" + arg.Range() + ")"
	case arg.Type == app.String:
		return ""
	}
	return " (" + string(arg.Type) + ")"
}
