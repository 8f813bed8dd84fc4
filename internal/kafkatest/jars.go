//go:build kafka

// Package kafkatest runs real Apache Kafka and real consumers for tests, on loopback. It needs Java 17 and Maven.
package kafkatest

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed java
var sources embed.FS

// A Release is one version of Kafka, ready to run.
type Release struct {
	Version string
	// scratch holds all that a run writes.
	scratch   string
	classPath string
}

// Fetch takes a version's jars from the user's cache, where Maven puts them the first time, and compiles the launchers into scratch.
func Fetch(version, scratch string) (*Release, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(scratch, sources); err != nil {
		return nil, err
	}
	java, jars := filepath.Join(scratch, "java"), filepath.Join(cache, "kafka-lag", "kafka-"+version)
	if _, err := os.Stat(jars); err != nil {
		partial := fmt.Sprintf("%s.%d", jars, os.Getpid())
		_, err := run("mvn", "-q", "-B", "-f", filepath.Join(java, "pom.xml"), "dependency:copy-dependencies", "-Dkafka.version="+version,
			"-DoutputDirectory="+partial, "-DexcludeArtifactIds=slf4j-reload4j,slf4j-log4j12")
		if err != nil {
			return nil, err
		}
		if err := os.Rename(partial, jars); err != nil {
			return nil, err
		}
	}
	r := &Release{version, scratch, filepath.Join(jars, "*") + string(os.PathListSeparator) + java}
	_, err = run("javac", "-proc:none", "-cp", r.classPath, filepath.Join(java, "Broker.java"), filepath.Join(java, "Consumers.java"))
	return r, err
}

// javaArgs makes a JVM that starts quickly and stays small.
func (r *Release) javaArgs(class string, args ...string) []string {
	return append([]string{
		"-cp", r.classPath, "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", class,
	}, args...)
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
