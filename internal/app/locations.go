package app

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
)

// locateTime is enough for a large repository. What is not found by then keeps the name that its stack gave it.
const locateTime = 3 * time.Second

// locate names the files of stacks as the workspace does. Where a stack has a file there, the frames before it are a library's.
func (a *App) locate(ctx context.Context, observations ...*observation.Observation) {
	var stacks []*[]observation.Location
	for _, o := range observations {
		stacks = append(stacks, o.Stacks()...)
	}
	files := map[string][]string{}
	for _, stack := range stacks {
		for _, l := range *stack {
			files[path.Base(l.File)] = nil
		}
	}
	if len(files) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, locateTime)
	defer cancel()
	wanted := func(name string) bool { _, found := files[name]; return found }
	_ = a.workspace.Walk(ctx, wanted, func(f workspace.File) { files[path.Base(f.Path)] = append(files[path.Base(f.Path)], f.Path) })
	for _, stack := range stacks {
		code, first := slices.Clone(*stack), -1
		for i, l := range slices.Backward(code) {
			if file := sameFile(l.File, files[path.Base(l.File)]); file != "" {
				code[i].File, first = file, i
			}
		}
		*stack = code[max(0, first):]
	}
}

// sameFile picks the one path that ends most like a stack's. A Java file must lie in its package's folder; other paths are those of a build or an image.
func sameFile(name string, paths []string) string {
	for end := name; end != ""; _, end, _ = strings.Cut(end, "/") {
		matches := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !strings.HasSuffix("/"+p, "/"+end) })
		if len(matches) == 1 {
			return matches[0]
		}
		if len(matches) > 1 || path.Ext(name) == ".java" {
			break
		}
	}
	return ""
}

const deployRegression = "deploy-regression"

// inConsumerCode are the findings whose cause is in the code that handles records.
var inConsumerCode = []string{"rebalance-storm", "poll-interval-risk", deployRegression, "sink-saturated", "slow-processing",
	"group-stalled", "member-stalled", "partition-stalled", "poison-record", "never-committed"}

// pointToLoops gives such a finding the group's poll loops and listeners, unless a stack has named a line.
// A slow deploy's command gets the service's folder.
func (a *App) pointToLoops(ctx context.Context, d *Diagnosis) {
	const few = 5
	at := slices.IndexFunc(d.Findings, func(f rule.Finding) bool { return slices.Contains(inConsumerCode, f.Code) })
	if at < 0 || len(d.Findings[at].Locations) > 0 && d.Findings[at].Code != deployRegression {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, locateTime)
	defer cancel()
	repo, err := service.Scan(ctx, a.workspace)
	if err != nil {
		return
	}
	hints := service.Hints{Group: d.Observation.Group.ID}
	found, f := repo.Find(hints), &d.Findings[at]
	if len(found) != 1 {
		return
	}
	if f.Code == deployRegression {
		f.Remedies[0].Command = "git -C " + quote.Shell(repo.FolderOf(found[0])) + strings.TrimPrefix(f.Remedies[0].Command, "git")
	}
	if s, err := repo.Load(found[0], hints); err == nil && len(f.Locations) == 0 {
		for _, loop := range list.First(s.Loops(), few) {
			f.Locations = append(f.Locations, observation.Location{File: quote.Text(loop.File), Line: loop.Line, Symbol: quote.Text(loop.Symbol)})
		}
	}
}
