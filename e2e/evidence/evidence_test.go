//go:build kafka

package evidence

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

type args = mcptest.Args

const listeners = "spring/src/main/java/example/shop/Listeners.java"

var record = flag.Bool("record", false, "rewrite the capture of short-lived consumers")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // the tests mostly wait
	m.Run()
}

// diagnose asks until the answer has the finding, first unless it is only information.
func diagnose(t *testing.T, agent *mcptest.Agent, group, code string, files func() []string) (found mcptest.Finding) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		answer, err := agent.Try(t, "diagnose_group", args{"group": group, "window_seconds": 0, "log_paths": files()})
		if err != nil {
			return err
		}
		i := slices.Index(answer.Codes(), code)
		if i < 0 || i > 0 && answer.Findings[i].Severity != "info" {
			return fmt.Errorf("want %s, got %s", code, answer.Text)
		}
		found = answer.Findings[i]
		return nil
	})
	return found
}

func files(paths ...string) func() []string {
	return func() []string { return append([]string{}, paths...) }
}

// expectHang holds a finding to the line of a file that is marked as the one that hangs.
func (s site) expectHang(t *testing.T, f mcptest.Finding, file string) {
	t.Helper()
	before, _, _ := strings.Cut(read(t, filepath.Join(s.workspace, file)), " hangs\n")
	line := strings.Count(before, "\n") + 1
	if !slices.ContainsFunc(f.Locations, func(l observation.Location) bool { return l.File == file && l.Line == line }) || !strings.Contains(fmt.Sprint(f.Evidence), "waiting on a socket") {
		t.Errorf("want a socket at %s:%d, got %+v", file, line, f)
	}
}

// hang lets a consumer show its pace, batch by batch, and then gives it the record on which it hangs.
func (s site) hang(t *testing.T, group string) {
	const batches, each = 12, 4
	for i := range int64(batches) {
		s.kafka.Produce(t, kafkatest.Records(group, 0, each, 0, 0))
		s.awaitCommit(t, group, group, each*(i+1))
	}
	s.kafka.Produce(t, append([]*kgo.Record{{Topic: group, Value: []byte(`{"order":"canary-poison"}`)}}, kafkatest.Records(group, 0, each, 0, 0)...))
}

func (s site) awaitCommit(t *testing.T, group, topic string, offset int64) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		commits, err := s.kafka.Admin.FetchOffsets(t.Context(), group)
		if commit, _ := commits.Lookup(topic, 0); err == nil && commit.At != offset {
			err = fmt.Errorf("%s has committed %d, not %d", group, commit.At, offset)
		}
		return err
	})
}

// follow runs the command of the remedy that has a phrase, as a person would, and reports whether it succeeded.
func (s site) follow(t *testing.T, remedies []rule.Remedy, phrase, connectURL string) error {
	t.Helper()
	i := slices.IndexFunc(remedies, func(r rule.Remedy) bool { return strings.Contains(r.Action, phrase) })
	if i < 0 {
		t.Fatalf("no remedy says %q: %+v", phrase, remedies)
	}
	command := strings.NewReplacer("BROKER", s.kafka.Plain, "CONNECT_URL", connectURL).Replace(remedies[i].Command)
	out, err := output("sh", "-c", `cd "$0" && PATH="$1:$PATH" && exec 2>&1 && `+command, s.workspace, s.bin)
	if strings.Contains(out, mcptest.Canary) {
		t.Errorf("%s printed a payload or a secret: %s", command, out)
	}
	return err
}

func snippetOf(t *testing.T, f mcptest.Finding) string {
	t.Helper()
	i := slices.IndexFunc(f.Remedies, func(r rule.Remedy) bool { return r.Snippet != "" })
	if i < 0 {
		t.Fatalf("no remedy has a snippet: %+v", f)
	}
	return f.Remedies[i].Snippet
}

// expectAllButPoison waits until the logs show every other record of a topic as handled.
func expectAllButPoison(t *testing.T, topic string, logs ...string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		var text string
		for _, log := range logs {
			more, err := contents(log)()
			if text += more; err != nil {
				return err
			}
		}
		for offset := range poisonedRecords {
			if handled := strings.Contains(text, fmt.Sprintf("handled %s@%d\n", topic, offset)); handled == (offset == poisonAt) {
				return fmt.Errorf("offset %d of %s: handled is %v", offset, topic, handled)
			}
		}
		return nil
	})
}

func (s site) expectDeadLetter(t *testing.T, topic string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Plain), kgo.ConsumeTopics(topic))
	must(t, err)
	defer client.Close()
	kafkatest.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if dead := client.PollFetches(ctx).Records(); len(dead) == 0 || string(dead[0].Value) != "canary-poison" {
			return fmt.Errorf("%s does not begin with the record: it gave %d", topic, len(dead))
		}
		return nil
	})
}

func TestFaultsInsideServices(t *testing.T) {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	s := newSite(t, string(binary))
	for _, topic := range []string{
		"hung", "hung-python", "hung-go", "steady", "chatty", "retried-dlt", "batched-dlt", "prices-dlq", "prices-out",
	} {
		s.kafka.CreateTopic(t, topic, 1)
	}
	for _, topic := range []string{"retried", "skipped", "batched", "tickets", "prices"} {
		s.poison(t, topic)
	}
	serve := func(t *testing.T, flags ...string) *mcptest.Agent {
		return binary.Serve(t, append([]string{"--workspace", s.workspace, "--bootstrap-server", s.kafka.Plain, "--no-sampling"}, flags...)...)
	}

	t.Run("Runbook", func(t *testing.T) {
		t.Parallel()
		s.testRunbook(t, serve(t))
	})

	t.Run("Spring", func(t *testing.T) {
		t.Parallel()
		s.kafka.Feed(t, "steady", 0, 4)
		s.kafka.Commit(t, "batched", "batched", 0)
		first := s.spring(t, "--shop.retry-forever=true")
		scrape := func(t *testing.T, phrase string) string {
			return s.save(t, filepath.Base(t.Name())+".prom", await(t, phrase, func() (string, error) { return first.get("/actuator/prometheus") }))
		}
		var retried, skipped mcptest.Finding
		t.Run("diagnosis", func(t *testing.T) {
			t.Run("hung", func(t *testing.T) {
				t.Parallel()
				s.hang(t, "hung")
				agent := serve(t)
				if f := diagnose(t, agent, "hung", "group-stalled", files()); !strings.Contains(fmt.Sprint(f.Remedies), "jcmd PID Thread.print") {
					t.Errorf("no command for a dump: %+v", f.Remedies)
				}
				for name, dump := range map[string]func() (string, error){
					"jcmd.txt":      func() (string, error) { return output("jcmd", first.pid, "Thread.print", "-l") },
					"actuator.json": func() (string, error) { return first.get("/actuator/threaddump") },
				} {
					path := s.save(t, name, await(t, "fetchRate", dump))
					s.expectHang(t, diagnose(t, agent, "hung", "group-stalled", files(path, first.log, scrape(t, "consumer-hung"))), listeners)
				}
			})
			t.Run("steady", func(t *testing.T) {
				t.Parallel()
				agent := serve(t)
				kafkatest.Eventually(t, func() error {
					f := diagnose(t, agent, "steady", "client-metrics", func() []string { return []string{scrape(t, "consumer-steady"), first.log} })
					if f.Numbers["ms_per_record"] < 20 {
						return fmt.Errorf("the listener sleeps for 20 ms: %+v", f)
					}
					return nil
				})
			})
			t.Run("chatty", func(t *testing.T) {
				t.Parallel()
				diagnose(t, serve(t), "chatty", "commit-per-record", func() []string {
					s.kafka.Produce(t, kafkatest.Records("chatty", 0, 2000, 0, 0))
					return []string{}
				})
				_, err := s.kafka.Admin.DeleteTopic(t.Context(), "chatty") // its commits keep the machine busy
				must(t, err)
			})
			t.Run("lookup", func(t *testing.T) {
				t.Parallel()
				diagnose(t, serve(t), "lookup", "short-lived-consumers", func() []string {
					for range 8 {
						_, _ = first.get("/latest") // it fails until the service has started
					}
					return []string{}
				})
				if *record {
					run(t, string(binary), "capture", "lookup", "--bootstrap-server", s.kafka.Plain, "--window-seconds", "0", "--force", "-o", "../../internal/app/offline/testdata/service/short-lived.capture")
				}
			})
			t.Run("retried", func(t *testing.T) {
				t.Parallel()
				agent, evidence := serve(t), files(first.log, scrape(t, "IllegalStateException"))
				retried, skipped = diagnose(t, agent, "retried", "poison-record", evidence), diagnose(t, agent, "skipped", "poison-record", evidence)
				if !strings.Contains(retried.Message, fmt.Sprintf("offset %d of retried-0", poisonAt)) {
					t.Error(retried.Message)
				}
				stuck := incident{s, "skipped", skipped.Remedies}
				stuck.do(t, save)
				stuck.refuses(t, skip, "the group has members")
			})
			t.Run("batched", func(t *testing.T) {
				t.Parallel()
				// The commit is at the start of the batch, where the record is a good one.
				text := fmt.Sprint(diagnose(t, serve(t), "batched", "poison-record", files(first.log)))
				if !strings.Contains(text, "at or after offset 0 of batched-0") || strings.Contains(text, "RecordTool") {
					t.Error(text)
				}
			})
		})
		if t.Failed() {
			return
		}

		first.stop()
		kafkatest.Eventually(t, func() error {
			groups, err := s.kafka.Admin.DescribeGroups(t.Context(), "skipped")
			if err == nil && groups["skipped"].State != observation.Empty {
				err = fmt.Errorf("the group is %s", groups["skipped"].State)
			}
			return err
		})
		must(t, s.follow(t, skipped.Remedies, skip, ""))
		s.awaitCommit(t, "skipped", "skipped", poisonAt+1)

		// The listener of "retried" takes an object, which Spring Boot's own template cannot send.
		cure := strings.NewReplacer("// OTHER_TYPE", "java.nio.ByteBuffer", "ITS_SERIALIZER", "ByteBufferSerializer").
			Replace(snippetOf(t, retried))
		s.save(t, filepath.Join(filepath.Dir(listeners), "Cure.java"), `package example.shop;
			import java.util.*;
			import java.util.function.*;
			import org.apache.kafka.common.serialization.*;
			import org.springframework.context.annotation.*;
			import org.springframework.kafka.core.*;
			import org.springframework.kafka.listener.*;
			import org.springframework.kafka.support.serializer.*;
			import org.springframework.util.backoff.*;
			@Configuration class Cure {`+cure+"}")
		second := s.spring(t, "--spring.main.web-application-type=none")
		expectAllButPoison(t, "skipped", first.log, second.log)
		expectAllButPoison(t, "retried", first.log, second.log)
		s.expectDeadLetter(t, "retried-dlt")
		expectAllButPoison(t, "batched", first.log, second.log)
		s.expectDeadLetter(t, "batched-dlt")
	})

	t.Run("Streams", func(t *testing.T) {
		t.Parallel()
		s.kafka.Commit(t, "prices", "prices", 0)
		first := s.streams(t, "prices", "")
		f := diagnose(t, serve(t), "prices", "poison-record", files(first.log))
		// Streams dies without a commit, so the commit lies before the record.
		if text := fmt.Sprint(f); !strings.Contains(text, fmt.Sprint("--offset ", poisonAt)) || strings.Contains(text, "--reset-offsets") {
			t.Error(text)
		}
		first.stop()
		second := s.streams(t, "prices", strings.ReplaceAll(snippetOf(t, f), "DEAD_LETTER_TOPIC", "prices-dlq"))
		expectAllButPoison(t, "prices", first.log, second.log)
		s.expectDeadLetter(t, "prices-dlq")
		// After the first branch has written it, a dead letter would be empty. So this record must stop Streams, and not be skipped.
		s.kafka.Produce(t, []*kgo.Record{{Topic: "prices", Value: []byte(`{"order":"canary-unpriced"}`)}})
		await(t, "SHUTDOWN_CLIENT", contents(second.log))
	})

	t.Run("Python", func(t *testing.T) {
		t.Parallel()
		worker, spy := s.python(t, "hung-python")
		s.hang(t, "hung-python")
		dump := s.save(t, "py-spy.txt", await(t, "readinto", func() (string, error) { return output(spy, "dump", "--locals", "--pid", worker.pid) }))
		s.expectHang(t, diagnose(t, serve(t), "hung-python", "group-stalled", files(dump, worker.log)), "python/worker.py")
	})

	t.Run("Go", func(t *testing.T) {
		t.Parallel()
		worker := s.golang(t, "hung-go")
		s.hang(t, "hung-go")
		dump := s.save(t, "goroutines.txt", await(t, "main.fetchRate", func() (string, error) { return worker.get("/debug/pprof/goroutine?debug=2") }))
		s.expectHang(t, diagnose(t, serve(t), "hung-go", "group-stalled", func() []string {
			text, err := worker.get("/debug/pprof/goroutine?debug=2")
			must(t, err)
			return []string{dump, s.save(t, "goroutines-later.txt", text)}
		}), "go/main.go")
	})

	t.Run("Connect", func(t *testing.T) {
		t.Parallel()
		worker, sink := s.kafka.StartWorker(t), filepath.Join(t.TempDir(), "sink")
		worker.Configure(t, "archive", map[string]string{"connector.class": kafkatest.FileSink, "topics": "tickets", "file": sink, "password": "canary-secret"})
		await(t, "FAILED", func() (string, error) { return worker.Request(http.MethodGet, "/connectors/archive/status", nil) })
		log := s.save(t, "connect.log", await(t, "Task is being killed", contents(worker.Log)))
		diagnose(t, serve(t), "connect-archive", "task-failed", files(log))
		f := diagnose(t, serve(t, "--connect-url", worker.URL), "connect-archive", "task-failed", files())
		if text := fmt.Sprint(f); !strings.Contains(text, "JsonParseException") || strings.Contains(text, "--reset-offsets") {
			t.Error(text)
		}
		must(t, s.follow(t, f.Remedies, "send them to a dead-letter topic", worker.URL))
		must(t, s.follow(t, f.Remedies, "Then restart", worker.URL))
		expectAllButPoison(t, "tickets", sink)
		s.expectDeadLetter(t, "archive-dlq")
	})
}
