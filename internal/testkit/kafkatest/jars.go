//go:build kafka

// Package kafkatest runs real Apache Kafka and real consumers for tests, on loopback.
// It needs Java 17 and Maven, and Python with pip for librdkafka.
package kafkatest

import (
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed apps
var sources embed.FS

// A Release is one version of Kafka, ready to run.
type Release struct {
	Version string
	// scratch holds all that a run writes.
	scratch   string
	classPath string
	jvm       []string
}

// Fetch takes a version's jars from the cache, where Maven puts them the first time, and compiles the launchers into scratch.
func Fetch(version, scratch string) (*Release, error) {
	if err := os.CopyFS(scratch, sources); err != nil {
		return nil, err
	}
	apps := filepath.Join(scratch, "apps")
	pom, _ := sources.ReadFile("apps/pom.xml")
	jars, err := Cached(fmt.Sprintf("kafka-%s-%08x", version, crc32.ChecksumIEEE(pom)), func(dir string) error {
		_, err := run("mvn", "-q", "-B", "-f", filepath.Join(apps, "pom.xml"), "dependency:copy-dependencies", "-Dkafka.version="+version,
			"-DoutputDirectory="+dir, "-DexcludeArtifactIds=slf4j-reload4j,slf4j-log4j12")
		return err
	})
	if err != nil {
		return nil, err
	}
	r := &Release{version, scratch, filepath.Join(jars, "*") + string(os.PathListSeparator) + apps, quickJVM}
	launchers, _ := filepath.Glob(filepath.Join(apps, "*.java"))
	_, err = run("javac", append([]string{"-proc:none", "-cp", r.classPath}, launchers...)...)
	return r, err
}

// Cached gives a folder in the user's cache. The first time, fill makes it under another name, so that a broken download is never used.
func Cached(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kafka-lag", name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := fmt.Sprintf("%s.%d", dir, os.Getpid())
	defer os.RemoveAll(partial)
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

// quickJVM starts quickly and stays small. shippedJVM is what Kafka's own scripts ask for.
var (
	quickJVM   = []string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}
	shippedJVM = []string{"-Xmx4g", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35", "-XX:MaxInlineLevel=15"}
)

// TuneAsShipped runs brokers and tools as Kafka's scripts do, for a fair benchmark.
func (r *Release) TuneAsShipped() { r.jvm = shippedJVM }

func (r *Release) javaArgs(class string, args ...string) []string {
	return slices.Concat(r.jvm, []string{"-cp", r.classPath, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", class}, args)
}

// Command is one of Kafka's own tools, with the heap that its script gives it.
func (r *Release) Command(class string, args ...string) *exec.Cmd {
	sized := *r
	sized.jvm = append(slices.Clip(r.jvm), "-Xmx256m")
	return exec.Command("java", sized.javaArgs(class, args...)...)
}

// Tool runs one of Kafka's own tools, and gives its standard output.
func (r *Release) Tool(class string, args ...string) (string, error) {
	return run("java", r.javaArgs(class, args...)...)
}

func run(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, exit.Stderr)
	}
	return string(out), err
}
