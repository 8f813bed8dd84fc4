package app

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/service/review"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

var reviewConsumer = Job{
	Tool:  ref.ReviewConsumer,
	Title: "Review a repository's consumers before they ship",
	Description: "Find every Kafka consumer in the workspace, and the settings with which it would not start, be evicted or lose records, with file, line and a diff. " +
		"It needs no broker; with one, it also checks each against its live group.",
	AgentAdvice: "Read each poll-loop location, and answer its questions.",
	Operands:    "[PATH...]",
	Examples:    []string{".", "services/billing --processing-ms-per-record 200", "--sarif > kafka-lag.sarif"},
	function:    calls((*App).Review),
}

// mostLiveGroups are read within the deadline, liveAtOnce at a time.
const mostLiveGroups, liveAtOnce = 24, 4

// partSettings is what a review lacks when it cannot read a consumer's file.
const partSettings observation.Part = "consumer-settings"

// ReviewArgs are the arguments of Review.
type ReviewArgs struct {
	Paths       []string `arg:"paths" value:"PATH" help:"Files or folders to report on. Default: the whole workspace."`
	MsPerRecord float64  `arg:"processing_ms_per_record" min:"0.001" max:"86400000" value:"MS" help:"Milliseconds to process one record, if measured."`
	Partitions  int      `arg:"partitions" min:"1" max:"1000000" value:"N" help:"Partitions that each consumer reads. Default: the live group's."`
}

// A Review lists the findings, the most urgent first.
type Review struct {
	Summary string `json:"summary"`
	// Incomplete is true where a consumer's settings may be in a file that could not be read. To have no findings is then no pass.
	Incomplete bool             `json:"incomplete,omitempty"`
	Consumers  int              `json:"consumer_count"`
	Findings   []review.Finding `json:"findings"`
	// Apply is the command that takes one diff on its standard input.
	Apply   string            `json:"apply,omitempty"`
	Unread  []UnreadFile      `json:"unread,omitempty"`
	LeftOut *LeftOut          `json:"left_out,omitempty"`
	Skipped []observation.Gap `json:"skipped"`
	Subject
}

// An UnreadFile was left out of a review.
type UnreadFile struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
	// MayConfigure is true where the file may hold a consumer's settings.
	MayConfigure bool `json:"may_configure_consumer,omitempty"`
}

// Count counts the findings of one severity.
func (r *Review) Count(severity string) int {
	return list.Count(r.Findings, func(f review.Finding) bool { return f.Severity == severity })
}

// Review reads the deployments of each root that a path lies in, since a service's files need not all be below it.
func (a *App) Review(c Call, args ReviewArgs) (*Review, error) {
	byRoot, err := a.workspace.ByRoot(args.Paths)
	if err != nil {
		return nil, err
	}
	r := &Review{Findings: []review.Finding{}, Skipped: skipped(nil)}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		if err := a.reviewRoot(c, args, root, byRoot[root], len(byRoot) > 1, r); err != nil {
			return nil, err
		}
	}
	review.Sort(r.Findings)
	r.summarise()
	r.markIncomplete()
	return r, nil
}

// reviewRoot adds to r. Among several roots, a file goes by its absolute path.
func (a *App) reviewRoot(c Call, args ReviewArgs, root string, paths []string, absolute bool, r *Review) error {
	repo, err := service.Scan(c, workspace.Roots{root}, paths...)
	if err != nil {
		return fmt.Errorf("the workspace could not be searched: %w", err)
	}
	asked := func(at observation.Location) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return workspace.Within(path, filepath.Join(root, at.File)) })
	}
	shown := func(file string) string {
		if absolute {
			file = filepath.Join(root, file)
		}
		return quote.Text(file)
	}
	hints := service.Hints{Audience: c.Audience}
	services := repo.All(c, hints)
	if c.Err() != nil {
		return c.Err()
	}
	own := list.Filter(services, func(s *service.Service) bool { return slices.ContainsFunc(s.Places(), asked) })
	live := a.liveGroups(c, own, r)
	r.Consumers += service.Count(own)
	for _, f := range review.Repository(repo, services, repo.Neighbours(own, hints), func(s *service.Service) review.Facts {
		facts := review.Facts{MsPerRecord: args.MsPerRecord, Partitions: args.Partitions, Audience: c.Audience}
		if d := live[s.Values[clients.GroupID]]; d != nil {
			facts.Live = d
		}
		return facts
	}) {
		if f.Questions != nil {
			f.Locations = list.Filter(f.Locations, asked)
		}
		if !slices.ContainsFunc(f.Locations, asked) {
			continue
		}
		for i, at := range f.Locations {
			f.Locations[i].File, f.Locations[i].Symbol = shown(at.File), quote.Text(at.Symbol)
		}
		if r.Findings = append(r.Findings, f); f.Diff != "" && !absolute {
			r.Apply = applyIn(root)
		}
	}
	for _, file := range repo.Unread(paths) {
		r.Unread = append(r.Unread, UnreadFile{shown(file.Path), file.Reason, file.MayConfigure})
	}
	return nil
}

// liveGroups never watches. A group that cannot be read costs only its live checks.
func (a *App) liveGroups(c Call, services []*service.Service, r *Review) map[string]*diagnose.Verdict {
	live := map[string]*diagnose.Verdict{}
	groups := slices.Compact(slices.Sorted(slices.Values(list.Map(services, func(s *service.Service) string { return s.Values[clients.GroupID] }))))
	if groups = list.Filter(groups, func(group string) bool { return group != "" }); !a.hasCluster || len(groups) == 0 {
		return live
	}
	existing, err := a.GroupIDs(c)
	if err != nil {
		r.Skipped = notRead(c.Audience, err)
		return live
	}
	if groups = list.Filter(groups, func(group string) bool { return slices.Contains(existing, group) }); len(groups) > mostLiveGroups {
		r.Skipped = append(r.Skipped, observation.Gap{Part: observation.PartMembers, Reason: fmt.Sprintf("Only %d of the %d live groups were read.", mostLiveGroups, len(groups)), Remedy: "Review fewer paths."})
		groups = groups[:mostLiveGroups]
	}
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(liveAtOnce)
	q := ForDiagnosis()
	q.Window = new(time.Duration(0))
	for _, group := range groups {
		reads.Go(func() (err error) {
			defer survive("reading a group", &err)
			v, err := a.observe(c, group, q)
			if err != nil || v.Group.ProtocolType == "connect" {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			live[group] = v
			return nil
		})
	}
	if err := reads.Wait(); err != nil {
		r.Skipped = append(r.Skipped, notRead(c.Audience, err)...)
	}
	return live
}

func (r *Review) summarise() {
	critical, warnings := r.Count(review.Critical), r.Count(review.Warning)
	sentences := []string{fmt.Sprintf("%s: %s and %s.", words.Count(r.Consumers, "consumer"), words.Count(critical, "critical finding"), words.Count(warnings, "warning"))}
	if r.Consumers == 0 {
		sentences = []string{"No consumer's settings were found."}
	}
	if list.Count(r.Findings, func(f review.Finding) bool { return f.Diff != "" }) > 1 {
		sentences = append(sentences, "Each diff stands alone: apply one, then review again.")
	}
	if others := list.Filter(r.Unread, func(file UnreadFile) bool { return !file.MayConfigure }); len(others) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s with no sign of a consumer could not be read.", words.Count(len(others), "file")))
	}
	r.Summary = strings.Join(sentences, " ")
}

// markIncomplete puts the unread files of consumers first, in the summary and in the list, which may be cut short.
func (r *Review) markIncomplete() {
	var needed, others []UnreadFile
	for _, file := range r.Unread {
		if file.MayConfigure {
			needed = append(needed, file)
		} else {
			others = append(others, file)
		}
	}
	if len(needed) == 0 {
		return
	}
	files := quote.Name(needed[0].File)
	if len(needed) > 1 {
		files += " and " + words.Count(len(needed)-1, "other file")
	}
	r.Incomplete, r.Unread = true, slices.Concat(needed, others)
	r.Summary = fmt.Sprintf("The review is incomplete: %s could not be read, and may configure a consumer. %s", files, r.Summary)
	r.Skipped = append(r.Skipped, observation.Gap{
		Part: partSettings, Reason: fmt.Sprintf("The settings in %s were not checked.", files),
		Remedy: "Correct each file and review again. To leave one out, put the comment " + service.IgnoreUnread +
			" in it, or name it in .gitignore.",
	})
}
