//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// withFullDisk runs a command that can write no file of more than one block.
func (p person) withFullDisk(line string) *exec.Cmd {
	cmd := p.command(line)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 1 && exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func (p person) expectNoDrafts(folder string) {
	if drafts, _ := filepath.Glob(filepath.Join(p.folder, folder, ".kafka-lag-*")); len(drafts) > 0 {
		p.Errorf("%v were left behind", drafts)
	}
}

func TestAFailedWriteKeepsTheEarlierFile(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	for file, line := range map[string]string{
		"old.html": "diagnose billing --window-seconds 0 --report old.html",
		"old.json": "capture billing --window-seconds 0 --force --output old.json",
	} {
		p.write(file, "earlier")
		if p.expectOf(p.withFullDisk(line), 3, `cannot write "`+file); p.read(file) != "earlier" {
			t.Errorf("%s was lost", file)
		}
	}
	p.expectNoDrafts(".")
}

func TestAFolderGetsAllItsFilesOrNone(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	const line = "monitoring orders --kind jmx --force --output-dir rules"
	p.expect(line, 0, "")
	paths, _ := filepath.Glob(filepath.Join(p.folder, "rules", "*"))
	for _, blocked := range paths {
		for _, path := range paths {
			noError(t, os.RemoveAll(path))
			p.write(path, "earlier")
		}
		noError(t, os.Remove(blocked))
		noError(t, os.Mkdir(blocked, 0o700))
		p.expect(line, 3, "cannot write")
		for _, path := range paths {
			if content, _ := os.ReadFile(path); path != blocked && string(content) != "earlier" {
				t.Errorf("%s was replaced, though %s could not be", path, blocked)
			}
		}
	}
	if p.expectNoDrafts("rules"); len(paths) < 2 {
		t.Errorf("the plan must have several files: %v", paths)
	}
}

func TestNoRunLeavesAnEarlierPatch(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	p.write("fine.properties", "max.poll.records=500\npartition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor\n")
	for line, code := range map[string]int{
		"--save-diff fix.patch --config-path fine.properties":             0,
		"--save-diff fix.patch --config-path gone.properties":             3,
		"--save-diff fix.patch one two":                                   3,
		"--save-diff fix.patch --cluster nonsense=":                       3,
		"--processing-ms-per-record slow --save-diff fix.patch":           3,
		"--no-such-flag --save-diff=fix.patch --config-path a.properties": 3,
	} {
		p.write("fix.patch", "earlier")
		if p.expect("tune "+line, code, ""); p.read("fix.patch") != "" {
			t.Errorf("%s left the earlier patch", line)
		}
	}
	for line, code := range map[string]int{"--save-diff fix.patch --help": 0, "--no-such-flag --save-diff notes.txt": 3} {
		p.write("fix.patch", "earlier")
		p.write("notes.txt", "earlier")
		if p.expect("tune "+line, code, ""); p.read("fix.patch") == "" || p.read("notes.txt") == "" {
			t.Errorf("%s must empty nothing", line)
		}
	}
}

func TestThePatchThatIsNotShownIsSavedWhole(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	p.write("sink.json", `{"connector.class": "C", "url": "canary-1", "consumer.override.max.poll.records": "500"}`)
	target := filepath.Join(p.folder, "target.patch")
	noError(t, os.Chmod(p.write(target, "earlier"), shared))
	noError(t, os.Symlink(target, filepath.Join(p.folder, "fix.patch")))
	stdout := p.expect("tune --config-path sink.json --processing-ms-per-record 800 --save-diff fix.patch", 0,
		`sink.json:1 set consumer.override.max.poll.records = 187 \(was 500\)`)
	info, err := os.Stat(target)
	noError(t, err)
	if saved := p.read("target.patch"); strings.Contains(stdout, "canary") || strings.Count(saved, "canary") != 2 || info.Mode() != private {
		t.Errorf("shown:\n%s\nsaved as %v:\n%s", stdout, info.Mode(), saved)
	}
}
