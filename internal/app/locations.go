package app

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/service/workspace"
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
