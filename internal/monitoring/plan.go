// Package monitoring writes the files that watch or scale one group, for a person to review. It reads no clock and no network.
package monitoring

import (
	"fmt"
	"hash/crc32"
	"strings"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// A Request says what is wanted.
type Request struct {
	// Kind and Exporter are spelled as the tool's arguments are. Blank means the default.
	Kind, Exporter string
	Group          string
	// Live is nil where the group could not be measured. Diagnosis is its, and is read only for an autoscaler.
	Live     *diagnose.Verdict
	Audience ref.Audience
}

// A Plan is files, and what to know before using them.
type Plan struct {
	Summary string `json:"summary"`
	Files   []File `json:"files"`
	// Unsupported lists what is left out because the exporter cannot give it.
	Unsupported []string `json:"unsupported,omitempty"`
	// Assumed lists the defaults that stand in for what was not measured.
	Assumed  []string `json:"assumed,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// A File is complete as it is. Its name has no folder.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// A planner collects the notes of a Plan while its files are written.
type planner struct {
	Plan
	ref.Audience
	group    string
	exporter exporters.Exporter
	// live is blank but for its id where the group was not measured, so that its whole traffic profile is unknown.
	verdict *diagnose.Verdict
	live    *measure.Group
	profile measure.Profile
}

// Write makes the plan.
func Write(r Request) Plan {
	p := &planner{exporter: exporters.Named(r.Exporter), verdict: r.Live, Audience: r.Audience}
	if p.verdict == nil {
		p.verdict = diagnose.Diagnose(&observation.Observation{Group: observation.Group{ID: r.Group}})
	}
	p.live = p.verdict.Group
	p.group, p.profile = p.live.ID, p.live.Profile()
	if p.live.Kind == clients.Share && r.Kind != "jmx" && r.Kind != "alertmanager" {
		p.Files, p.Summary = []File{}, "No file was written: lag exporters and KEDA read committed offsets, which a share group does not have. "+
			"To be told of its faults, run "+p.command("diagnose")+" on a schedule, and alert on its exit code."
		return p.Plan
	}
	switch r.Kind {
	case "dashboard":
		p.dashboard()
	case "keda":
		p.keda()
	case "jmx":
		p.jmx()
	case "alertmanager":
		p.alertmanager()
	default:
		p.alerts()
	}
	p.Summary += " Nothing was applied."
	return p.Plan
}

func (p *planner) add(name, content string) {
	p.Files = append(p.Files, File{p.slug() + "-" + name, content})
}

func (p *planner) assume(format string, args ...any) {
	p.Assumed = append(p.Assumed, fmt.Sprintf(format, args...))
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, p.Sprintf(format, args...))
}

// longestSlug leaves room for a hash in the 40 characters of a Grafana uid.
const longestSlug = 30

// slug names the group in a file system, in Kubernetes and in Grafana. Two groups may share one.
func (p *planner) slug() string {
	parts := strings.FieldsFunc(strings.ToLower(p.group), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(parts, "-")
	if slug == "" {
		return "group-" + p.hash()
	}
	if len(slug) > longestSlug {
		return strings.TrimRight(slug[:longestSlug-len(p.hash())-1], "-") + "-" + p.hash()
	}
	return slug
}

// uid is a short name that no other group has.
func (p *planner) uid() string { return strings.TrimSuffix(p.slug(), "-"+p.hash()) + "-" + p.hash() }

func (p *planner) hash() string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(p.group))) }

// command is a kafka-lag command on the group. The commands take an odd id as results show it.
func (p *planner) command(name string) string {
	if strings.HasPrefix(p.group, "-") {
		name += " --"
	}
	return "kafka-lag " + name + " " + quote.Shell(quote.Text(p.group))
}

// staleBytes is as much of the stale topics' names as each selector can afford.
const staleBytes = 120

func (p *planner) queries() exporters.Queries {
	q := exporters.Queries{Exporter: p.exporter, GroupID: exporters.Escape(p.group)}
	if strings.HasSuffix(q.Lag, "_ratio") {
		p.assume("The collector adds unit suffixes. If yours does not, delete _ratio from the names.")
	}
	if len(exporters.AnyOf(measure.TopicsOf(p.live.Stale)...)) <= staleBytes {
		q.Stale = measure.TopicsOf(p.live.Stale)
	} else {
		p.warn("The group has stale offsets on %s that it no longer reads, and these queries count them as lag. %s says how to delete them.", words.Count(len(measure.TopicsOf(p.live.Stale)), "topic"), ref.DiagnoseGroup)
	}
	return q
}

// whyNoMembers says why the exporter cannot see this group's members. It is blank if it can.
func (p *planner) whyNoMembers() string {
	switch kind := p.live.Type; {
	case !p.exporter.CountsMembers():
		return p.exporter.ID + " does not count members"
	case p.live.Manual:
		return "this group assigns partitions itself, and never has members"
	case kind != "" && kind != observation.Classic:
		return fmt.Sprintf("%s sees the members of classic groups only, and this is a %s group", p.exporter.ID, quote.Text(string(kind)))
	}
	return ""
}

func (p *planner) whyNoRetention() string {
	return "Lag near retention: " + p.exporter.ID + " does not publish log start offsets."
}
