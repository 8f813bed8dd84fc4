//go:build kafka

// Package agents tests the release archive as a user gets it, and its server with MCP clients that others wrote.
// It needs Node 20 or later, with npm.
package agents

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const version = "v0.0.0-test"

// dist holds the archive for this machine, and binary is the one from it. Both are outside the checkout.
var dist, archive, binary string

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "kafka-lag-dist-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dist)
	name := fmt.Sprintf("kafka-lag_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	archive, binary = name+".tar.gz", filepath.Join(dist, name, "kafka-lag")
	for _, cmd := range []*exec.Cmd{
		exec.Command("go", "run", "-C", "../..", "./internal/install/release", "-version", version, "-targets", runtime.GOOS+"/"+runtime.GOARCH, "-out", dist),
		exec.Command("tar", "-xzf", filepath.Join(dist, archive), "-C", dist),
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			log.Panicf("%s: %v\n%s", cmd, err, out)
		}
	}
	m.Run()
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runIn gives a program a folder as its home and its current one, and no other variable than PATH.
func runIn(t *testing.T, home, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestArchiveHasItsChecksumAndVersion(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(dist, archive))
	ok(t, err)
	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	ok(t, err)
	if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(data), archive); string(sums) != want {
		t.Errorf("want %q, got %q", want, sums)
	}
	if out := runIn(t, t.TempDir(), binary, "--version"); !strings.HasSuffix(out, " "+version+"\n") {
		t.Errorf("got %q", out)
	}
}

func TestDemoRunsFromTheArchive(t *testing.T) {
	if out := runIn(t, t.TempDir(), binary, "demo"); !regexp.MustCompile(`(?s)rebalance-storm.*\+max.poll.records=\d+`).MatchString(out) {
		t.Error(out)
	}
}
