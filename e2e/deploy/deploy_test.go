//go:build kafka

// Package deploy holds tune's diffs to what the real helm and kustomize make of them. It needs no broker.
package deploy

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"kafkalag/internal/app"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/ref"
)

// TestDiffsRenderAsIntended takes the cases of tune's golden files. One with no command must get no diff.
func TestDiffsRenderAsIntended(t *testing.T) {
	for _, tool := range []string{"helm", "kustomize"} {
		archive, err := txtar.ParseFile("../../tools/testdata/tune/" + tool + ".txtar")
		ok(t, err)
		calls, renders := linesOf(archive, "calls"), linesOf(archive, "renders")
		if len(calls) == 0 || len(calls) != len(renders) {
			t.Fatalf("%s has %d calls and %d commands", tool, len(calls), len(renders))
		}
		for i, call := range calls {
			t.Run(fmt.Sprint(tool, "-", i+1), func(t *testing.T) {
				t.Parallel()
				check(t, archive, call, renders[i])
				check(t, withCRLF(archive), call, renders[i])
			})
		}
	}
}

func check(t *testing.T, archive *txtar.Archive, call, render string) {
	dir := t.TempDir()
	files, err := txtar.FS(archive)
	ok(t, err)
	ok(t, os.CopyFS(dir, files))
	patch := tune(t, dir, call)
	command, intended, hasDiff := strings.Cut(render, " | ")
	if hasDiff != (patch != "") {
		t.Fatalf("%s gave the patch:\n%s", call, patch)
	} else if !hasDiff {
		return
	}
	before := rendered(t, dir, command)
	run(t, dir, patch, "git", "apply", "--unidiff-zero")
	after := rendered(t, dir, command)

	var changes []string
	all := maps.Clone(before)
	maps.Copy(all, after)
	for path := range all {
		if before[path] != after[path] && !strings.Contains(path, "checksum") {
			changes = append(changes, path+"="+after[path])
		}
	}
	for want := range strings.FieldsSeq(intended) {
		if !slices.ContainsFunc(changes, func(change string) bool { return strings.HasSuffix(change, want) }) {
			t.Errorf("%s does not show %s", command, want)
		}
	}
	if t.Failed() || len(changes) != len(strings.Fields(intended)) {
		t.Errorf("%s changed %q with:\n%s", call, changes, patch)
	}
}

func withCRLF(archive *txtar.Archive) *txtar.Archive {
	files := slices.Clone(archive.Files)
	for i, file := range files {
		files[i].Data = []byte(strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
	}
	return &txtar.Archive{Files: files}
}

func tune(t *testing.T, dir, call string) string {
	var args map[string]any
	ok(t, json.Unmarshal([]byte(call), &args))
	job := app.Jobs[slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Tool == ref.TuneConsumer })]
	r, err := job.Run(app.New(app.Config{Workspace: workspace.Roots{dir}}), app.Call{Context: t.Context()}, args)
	ok(t, err)
	return r.(*app.Tuning).Patch
}

// rendered gives each value by its path, also within a YAML file that a ConfigMap holds.
func rendered(t *testing.T, dir, command string) map[string]string {
	values := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				if text, isText := item.(string); isText && strings.HasSuffix(key, ".yml") {
					ok(t, yaml.Unmarshal([]byte(text), &item))
				}
				walk(path+"."+key, item)
			}
		case []any:
			for i, item := range value {
				var name any = i
				if fields, _ := item.(map[string]any); fields["name"] != nil {
					name = fields["name"]
				}
				walk(fmt.Sprint(path, ".", name), item)
			}
		default:
			values[path] = strings.TrimSpace(fmt.Sprint(value))
		}
	}
	for document := range strings.SplitSeq(run(t, dir, "", strings.Fields(command)...), "---\n") {
		var object map[string]any
		ok(t, yaml.Unmarshal([]byte(document), &object))
		metadata, _ := object["metadata"].(map[string]any)
		walk(fmt.Sprint(object["kind"], ".", metadata["name"]), object)
	}
	return values
}

// run also looks for a program where .ci/run installs it.
func run(t *testing.T, dir, input string, command ...string) string {
	program, err := exec.LookPath(command[0])
	if err != nil {
		cache, _ := os.UserCacheDir()
		program = filepath.Join(cache, "kafka-lag", "helm-kustomize", "bin", command[0])
	}
	cmd, problems := exec.CommandContext(t.Context(), program, command[1:]...), new(strings.Builder)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, problems)
	}
	return string(output)
}

func linesOf(archive *txtar.Archive, name string) []string {
	file := archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name })]
	return strings.Split(strings.TrimSpace(string(file.Data)), "\n")
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
