//go:build kafka

// Package agents tests the release as a user gets it, and its server with MCP clients and agents that others wrote.
// It needs Node 20 or later with npm, dpkg, and GoReleaser or else micromamba to fetch it.
package agents

import (
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"kafkalag/internal/testkit/kafkatest"
)

const (
	version           = "0.0.1"
	goreleaserVersion = "2.11.2"
	checkout          = "../.."

	archiveFolder = "kafka-lag_v" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH
	archive       = archiveFolder + ".tar.gz"
	debianPackage = "kafka-lag_" + version + "_" + runtime.GOARCH + ".deb"

	// distVariable hands the release to a test that starts the test binary again.
	distVariable = "KAFKA_LAG_TEST_DIST"
)

// dist holds the release for this machine, and binary is the one from its archive. Both are outside the checkout.
var dist, binary string

func TestMain(m *testing.M) {
	if dist = os.Getenv(distVariable); dist == "" {
		scratch, err := os.MkdirTemp("", "kafka-lag-dist-")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(scratch)
		dist = filepath.Join(scratch, "dist")
		if err := release(filepath.Join(scratch, "goreleaser.yaml")); err != nil {
			log.Panic(err)
		}
	}
	binary = filepath.Join(dist, archiveFolder, "kafka-lag")
	m.Run()
}

// release runs the project's own configuration, but for one platform and into dist, and unpacks the archive.
func release(configPath string) error {
	var config map[string]any
	text, err := os.ReadFile(filepath.Join(checkout, ".goreleaser.yaml"))
	if err := errors.Join(err, yaml.Load(text, &config)); err != nil {
		return err
	}
	config["dist"] = dist
	config["builds"].([]any)[0].(map[string]any)["targets"] = []string{runtime.GOOS + "_" + runtime.GOARCH}
	text, err = yaml.Dump(config)
	if err := errors.Join(err, os.WriteFile(configPath, text, 0o600)); err != nil {
		return err
	}
	program, err := goreleaser()
	if err != nil {
		return err
	}
	build := exec.Command(program, "release", "--snapshot", "--config", configPath)
	build.Dir, build.Env = checkout, append(os.Environ(), "VERSION="+version)
	if err := run(build); err != nil {
		return err
	}
	return run(exec.Command("tar", "-xzf", filepath.Join(dist, archive), "-C", dist))
}

func goreleaser() (string, error) {
	if installed, err := exec.LookPath("goreleaser"); err == nil {
		return installed, nil
	}
	cached, err := kafkatest.Cached("goreleaser-"+goreleaserVersion, func(dir string) error {
		return run(exec.Command("micromamba", "create", "-qy", "-p", dir, "--override-channels", "-c", "conda-forge", "goreleaser="+goreleaserVersion))
	})
	return filepath.Join(cached, "bin", "goreleaser"), err
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	ok(t, err)
	return string(data)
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

func TestTheReleaseHasItsChecksumsAndVersion(t *testing.T) {
	sums := read(t, dist, "SHA256SUMS")
	for _, file := range []string{archive, debianPackage} {
		if want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, dist, file))), file); !strings.Contains(sums, want) {
			t.Errorf("want %q in %q", want, sums)
		}
	}
	if out := runIn(t, t.TempDir(), binary, "--version"); !strings.HasSuffix(out, " v"+version+"\n") {
		t.Errorf("got %q", out)
	}
}

func TestTheNoticesCoverAllThatIsLinked(t *testing.T) {
	notices := read(t, dist, archiveFolder, "THIRD_PARTY_NOTICES.txt")
	built, err := buildinfo.ReadFile(binary)
	ok(t, err)
	names := []string{"Go"}
	for _, module := range built.Deps {
		names = append(names, module.Path+" "+module.Version)
	}
	for _, name := range names {
		if !strings.Contains(notices, "\n==== "+name+": ") {
			t.Errorf("there is no notice for %s", name)
		}
	}
}

func TestDemoRunsFromTheDebianPackage(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	runIn(t, root, "dpkg", "--root", root, "--log", os.DevNull, "--force-not-root,bad-path", "--install", filepath.Join(dist, debianPackage))
	read(t, root, "usr/share/doc/kafka-lag/THIRD_PARTY_NOTICES.txt")
	read(t, root, "usr/share/doc/kafka-lag/docs/agents.md")
	out := runIn(t, t.TempDir(), filepath.Join(root, "usr/bin/kafka-lag"), "demo")
	if !regexp.MustCompile(`(?s)rebalance-storm.*\+max.poll.records=\d+.*\nPASSED`).MatchString(out) {
		t.Error(out)
	}
}
