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
	scratch string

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
	h := &Host{process: process, broker: c.Plain, scratch: c.scratch, events: map[string]int{}}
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
	host    *Host
	name    string
	stop    func()
	ordered sync.Once
}

// Run starts a consumer. Each setting is one or more lines of its properties; those that begin with "app." say how it behaves.
func (h *Host) Run(t testing.TB, settings ...string) *Consumer {
	t.Helper()
	c, err := h.Launch(settings...)
	must(t, err)
	c.stop = sync.OnceFunc(func() {
		if _, err := fmt.Fprintf(h.process.stdin, "stop\t%s\n", c.name); err == nil {
			c.Await(t, "stopped", 1)
		}
		if err := c.Failure(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(c.stop)
	return c
}

// Launch starts a consumer that no test looks after. It ends by Finish, by itself, or with its host.
func (h *Host) Launch(settings ...string) (*Consumer, error) {
	h.mu.Lock()
	h.started++
	c := &Consumer{host: h, name: fmt.Sprint(h.started)}
	h.mu.Unlock()
	file := filepath.Join(h.scratch, fmt.Sprintf("%s.%s.properties", filepath.Base(h.process.log.Name()), c.name))
	if err := os.WriteFile(file, []byte(strings.Join(append(settings, "bootstrap.servers="+h.broker), "\n")), 0o600); err != nil {
		return nil, err
	}
	_, err := fmt.Fprintf(h.process.stdin, "start\t%s\t%s\n", c.name, file)
	return c, err
}

// Finish tells a scenario's member to close after its batch, and returns at once. The member then reports "stopped".
func (c *Consumer) Finish() { c.order("finish") }

// Abort is Finish without the rest of the batch, and without a commit.
func (c *Consumer) Abort() { c.order("stop") }

// order gives only the first order, since the host then forgets the consumer. Writing fails only once the host has ended.
func (c *Consumer) order(command string) {
	c.ordered.Do(func() { fmt.Fprintf(c.host.process.stdin, "%s\t%s\n", command, c.name) })
}

// Failure is an error if the consumer ended with an exception.
func (c *Consumer) Failure() error {
	if c.Count("failed") == 0 {
		return nil
	}
	return fmt.Errorf("a consumer failed:\n%s", c.host.process.tail())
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
