//go:build kafka

package kafkatest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A Host is a process that runs any number of real consumers.
type Host struct {
	process *process
	broker  string

	mu      sync.Mutex
	started int
	events  map[string]int
}

// JavaHost starts a JVM with this release's client, and with any further options.
func (c *Cluster) JavaHost(options ...string) (*Host, error) {
	return c.startHost("java", append(options, c.javaArgs("Consumers")...)...)
}

// LibrdkafkaHost starts Python with confluent-kafka, which pip puts into the cache the first time.
func (c *Cluster) LibrdkafkaHost() (*Host, error) {
	const version = "2.16.0"
	tag, err := run("python3", "-c", "import sys; print(sys.implementation.cache_tag, end='')")
	if err != nil {
		return nil, err
	}
	packages, err := Cached("confluent-kafka-"+version+"-"+tag, func(dir string) error {
		_, err := run("python3", "-m", "pip", "install", "--quiet", "--target", dir, "confluent-kafka=="+version)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.startHost("env", "PYTHONPATH="+packages, "python3", filepath.Join(c.scratch, "apps", "consumers.py"))
}

func (c *Cluster) startHost(program string, args ...string) (*Host, error) {
	lines, stdout := io.Pipe()
	process, err := start(c.scratch, stdout, program, args...)
	if err != nil {
		return nil, err
	}
	h := &Host{process: process, broker: c.Plain, events: map[string]int{}}
	go func() {
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			h.mu.Lock()
			h.events[scanner.Text()]++
			h.mu.Unlock()
		}
	}()
	return h, nil
}

// Stop kills all its consumers, with no goodbye to their groups.
func (h *Host) Stop() { h.process.stop() }

// A Consumer runs until it is stopped or its test ends.
type Consumer struct {
	host *Host
	name string
	stop func()
}

// Run starts a consumer. Each setting is one or more lines of its properties; those that begin with "app." say how it behaves.
func (h *Host) Run(t testing.TB, settings ...string) *Consumer {
	t.Helper()
	file := filepath.Join(t.TempDir(), "consumer.properties")
	must(t, os.WriteFile(file, []byte(strings.Join(append(settings, "bootstrap.servers="+h.broker), "\n")), 0o600))
	h.mu.Lock()
	h.started++
	c := &Consumer{host: h, name: fmt.Sprint(h.started)}
	h.mu.Unlock()
	_, err := fmt.Fprintf(h.process.stdin, "start\t%s\t%s\n", c.name, file)
	must(t, err)
	c.stop = sync.OnceFunc(func() {
		if _, err := fmt.Fprintf(h.process.stdin, "stop\t%s\n", c.name); err == nil {
			c.Await(t, "stopped", 1)
		}
		if c.Count("failed") > 0 {
			t.Errorf("a consumer failed:\n%s", h.process.tail())
		}
	})
	t.Cleanup(c.stop)
	return c
}

// Stop returns once the consumer has closed.
func (c *Consumer) Stop() { c.stop() }

// Count is how often the consumer has reported an event.
func (c *Consumer) Count(event string) int {
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	return c.host.events[c.name+"\t"+event]
}

// Await returns once the consumer has reported an event so many times.
func (c *Consumer) Await(t testing.TB, event string, times int) {
	t.Helper()
	Eventually(t, func() error {
		if count := c.Count(event); count < times {
			return fmt.Errorf("the consumer reported %s %d times, not %d\n%s", event, count, times, c.host.process.tail())
		}
		return nil
	})
}
