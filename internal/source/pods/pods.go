// Package pods reads what kubectl prints of pods: get pods, describe pod and get events. It keeps names, counts and fixed reasons.
package pods

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

const (
	// mostPods is those of a large cluster.
	mostPods = 50_000
	// recent is how long ago a restart may have been and still speak of the present. Kubernetes backs off for up to five minutes.
	recent = 10 * time.Minute
	name   = `([a-z0-9][a-z0-9.-]{0,252})`
	age    = `((?:\d+[smhdy])+)`
)

var (
	listed    = lazy.Regexp(`^(?:\S+\s+)?(?:pod/)?` + name + `\s+\d+/\d+\s+([A-Z]\w*)\s+(\d+)(?: \(` + age + ` ago\))?\s+\d+[smhdy]`)
	described = lazy.Regexp(`^Name:\s+` + name + `$`)
	// An event of describe has its type and reason before its age, and one of get events has them after it, and then its pod.
	event = lazy.Regexp(`^(?:(?:Warning|Normal)\s+\w+\s+` + age + `\s|` +
		`(?:\S+\s+)?` + age + `\s.*?(?:Warning|Normal)\s+\w+\s+[pP]od/` + name + `)`)
	quantity = lazy.Regexp(`^[\d.]{1,12}[kKMGT]?i?$`)
	// generated is what a Deployment or a StatefulSet adds to its name.
	generated = lazy.Regexp(`(-[a-z0-9]{6,10})?-[a-z0-9]{5}$|-\d+$`)
	ofCluster = lazy.Regexp(`(kafka|broker|controller|zookeeper|redpanda)s?$`)
)

type pod struct {
	observation.Pod
	// ended is when a container last did.
	ended time.Time
}

// A Reader is fed lines. The zero one is ready.
type Reader struct {
	pods map[string]*pod
	// named is the last name that describe printed, and current its pod once a line has shown that it is one.
	named    string
	current  *pod
	inLimits bool
	// Lines counts those that were understood.
	Lines int
}

// Line reports whether the line was kubectl's. It takes every line of a pod's description, since the environment is among them.
func (r *Reader) Line(line string) bool {
	text := strings.TrimSpace(line)
	key, value, _ := strings.Cut(text, ":")
	value = strings.TrimSpace(value)
	switch {
	case key == "Name" && r.describe(text):
		return false
	case r.named != "" && text == "Containers:":
		r.current = r.pod(r.named)
	case strings.Contains(text, "iveness probe") || strings.Contains(text, "Back-off restarting"):
		if !r.event(text) {
			return false
		}
	case r.named != "" && key == "Reason" && value == "Evicted":
		r.pod(r.named).Evicted, r.pod(r.named).Failing = true, true
	case r.current != nil && (line == "" || line[0] == ' ' || line[0] == '\t' || !strings.Contains(key, " ") && key != text && key[0] > '9'):
		r.field(key, value)
	case r.row(text):
	default:
		r.current = nil
		return false
	}
	r.Lines++
	return true
}

func (r *Reader) describe(text string) bool {
	match := described().FindStringSubmatch(text)
	if match != nil {
		r.named, r.current = strings.Clone(match[1]), nil
	}
	return match != nil
}

// EndOfInput keeps a description from reaching into the next input.
func (r *Reader) EndOfInput() { r.named, r.current = "", nil }

func (r *Reader) pod(name string) *pod {
	if r.pods == nil {
		r.pods = map[string]*pod{}
	}
	p := cmp.Or(r.pods[name], &pod{Pod: observation.Pod{Name: strings.Clone(name)}})
	if len(r.pods) < mostPods {
		r.pods[p.Name] = p
	}
	return p
}

func (r *Reader) row(text string) bool {
	const longestRow = 400
	if len(text) > longestRow || !strings.Contains(text, "/") || strings.ContainsAny(text, `:[{="`) || strings.HasPrefix(text, "at ") {
		return false // most lines of a log end here
	}
	match := listed().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	p, status := r.pod(match[1]), match[2]
	restarts, _ := strconv.Atoi(match[3])
	p.Restarts, p.OutOfMemory, p.Evicted = restarts, p.OutOfMemory || status == "OOMKilled", status == "Evicted"
	// One restart is an accident that has passed.
	p.Failing = p.Failing || status == "CrashLoopBackOff" || status == "OOMKilled" || restarts > 1 && isRecent(match[4])
	return true
}

func isRecent(age string) bool {
	d, err := time.ParseDuration(age)
	return err == nil && d <= recent
}

func (r *Reader) event(text string) bool {
	match := event().FindStringSubmatch(text)
	if match == nil || match[3] == "" && r.named == "" {
		return false
	}
	if p := r.pod(cmp.Or(match[3], r.named)); isRecent(match[1] + match[2]) {
		p.FailedProbe = p.FailedProbe || !strings.Contains(text, "Back-off")
		p.Failing = p.Failing || !strings.Contains(text, "Liveness probe") // a probe may fail a few times before the container is killed
	}
	return true
}

func (r *Reader) field(key, value string) {
	switch p := r.current; key {
	case "Reason":
		p.OutOfMemory, p.Failing = p.OutOfMemory || value == "OOMKilled", p.Failing || value == "CrashLoopBackOff"
	case "State":
		r.inLimits = false
	case "Finished":
		if at, _ := time.Parse(time.RFC1123Z, value); at.After(p.ended) {
			p.ended = at
		}
	case "Restart Count":
		restarts, _ := strconv.Atoi(value)
		p.Restarts = max(p.Restarts, restarts)
	case "Ready":
		p.Failing = p.Failing || value == "False" && p.OutOfMemory
	case "Limits", "Requests":
		r.inLimits = key == "Limits"
	case "memory":
		if r.inLimits && quantity().MatchString(value) && p.OutOfMemory && p.MemoryLimit == "" {
			p.MemoryLimit = strings.Clone(value)
		}
	}
}

// Of gives the pods that may be a group's: those that are named like it, or else, if it is alone, those of the only workload.
func (r *Reader) Of(group string, alone bool, now time.Time) []observation.Pod {
	plain := strings.NewReplacer("-", "", "_", "", ".", "")
	group = plain.Replace(strings.ToLower(group))
	var all []observation.Pod
	workloads := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r.pods)) {
		p, workload := *r.pods[name], plain.Replace(generated().ReplaceAllString(name, ""))
		p.Named = group != "" && (strings.Contains(workload, group) || strings.HasPrefix(group, workload))
		p.Failing = p.Failing || p.Restarts > 1 && !p.ended.IsZero() && now.Sub(p.ended).Abs() <= recent
		if !ofCluster().MatchString(workload) {
			all, workloads[workload] = append(all, p.Pod), true
		}
	}
	if named := list.Filter(all, func(p observation.Pod) bool { return p.Named }); len(named) > 0 || !alone || len(workloads) > 1 {
		return named
	}
	return all
}
