package monitoring

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/text/quote"
)

// groupLabel is on every alert, whatever the exporter, so that one route serves them all.
const groupLabel = "kafka_group"

// The severities. One pages.
const critical, warning = "critical", "warning"

// An alert is one Prometheus rule.
type alert struct {
	name, severity string
	// reason explains the thresholds, in a comment.
	reason string
	expr   string
	hold   time.Duration
	// summary is a template, and command the kafka-lag command to run.
	summary, command string
}

// A record is one recording rule.
type record struct{ name, expr string }

// longText is the length from which a text is written once and then referred to, to keep a file small.
const longText = 64

// A ruleFile is a Prometheus rule file that is being written.
type ruleFile struct {
	strings.Builder
	anchors map[string]bool
}

// shared writes other people's text as a label or an annotation.
func (f *ruleFile) shared(anchor, text string) string {
	if strings.Contains(text, "{{") { // both are templates
		text = "{{ " + strconv.Quote(text) + " }}"
	}
	if len(text) < longText {
		return scalar(text)
	}
	if f.anchors[anchor] {
		return "*" + anchor
	}
	f.anchors[anchor] = true
	return "&" + anchor + " " + scalar(text)
}

// rules writes one group of rules.
func (p *planner) rules(name, heading string, records []record, alerts []alert) string {
	f := &ruleFile{anchors: map[string]bool{}}
	fmt.Fprintf(f, "# %s\ngroups:\n- name: %s-%s\n  rules:\n", heading, name, p.slug())
	for _, r := range records {
		fmt.Fprintf(f, "  - record: %s\n    expr: %s\n", r.name, scalar(r.expr))
	}
	for _, a := range alerts {
		if len(p.group) > 2*longText {
			a.command = "diagnose" // it suits every alert, and each other command would repeat the id
		}
		fmt.Fprintf(f, "  # %s\n  - alert: %s\n    expr: %s\n    for: %s\n", a.reason, a.name, scalar(a.expr), exporters.Duration(a.hold))
		if f.anchors[a.severity] {
			fmt.Fprintf(f, "    labels: *%s\n", a.severity)
		} else {
			f.anchors[a.severity] = true
			fmt.Fprintf(f, "    labels: &%s {severity: %[1]s, %s: %s}\n", a.severity, groupLabel, f.shared("group", quote.Text(p.group)))
		}
		fmt.Fprintf(f, "    annotations: {summary: %s, command: %s}\n", scalar(a.summary), f.shared(a.command, p.command(a.command)))
	}
	return f.String()
}

// scalar quotes text for YAML. Single quotes leave the backslashes and double quotes of PromQL as they are.
func scalar(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
