//go:build kafka

package monitoring

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/ports"
)

// passwordHash is bcrypt's of kafkatest.Password.
const passwordHash = "$2a$04$EfKcmtRlGnjMvkufKa8fdO9Wkce9IUM8NlnWqlj8lQP36kdSLqdJ."

// A server is a real Prometheus on loopback, behind basic authentication.
type server struct {
	v1.API
	// url holds the password.
	url string
}

// startPrometheus scrapes the targets every 5 s. past is what it holds already, as OpenMetrics.
func startPrometheus(t *testing.T, past string, ruleFiles []string, targets ...string) server {
	t.Helper()
	dir, address := t.TempDir(), ports.Address(t)
	run(t, dir, "promtool", "tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration=54h", write(t, dir, "past.txt", past+"# EOF\n"), "data")
	// The shell ends it once its input closes, which happens also if this test is killed.
	cmd := exec.Command("sh", "-c", `prometheus "$@" & read -r _; kill $!; wait`, "sh", "--web.listen-address="+address, "--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.config.file="+writeYAML(t, dir, "web.yml", object{"basic_auth_users": object{"reader": passwordHash}}),
		"--config.file="+writeYAML(t, dir, "prometheus.yml", object{
			"global":     object{"scrape_interval": "5s", "evaluation_interval": "5s"},
			"rule_files": ruleFiles, "scrape_configs": []object{{"job_name": "test", "static_configs": []object{{"targets": targets}}}},
		}))
	log, err := os.Create(filepath.Join(dir, "log"))
	ok(t, err)
	cmd.Stderr = log
	input, err := cmd.StdinPipe()
	ok(t, err)
	ok(t, cmd.Start())
	t.Cleanup(func() {
		_, _, _ = input.Close(), cmd.Wait(), log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("Prometheus said:\n%s", text[max(0, len(text)-2000):])
		}
	})
	s := server{url: fmt.Sprintf("http://reader:%s@%s", kafkatest.Password, address)}
	client, err := api.NewClient(api.Config{Address: s.url})
	ok(t, err)
	s.API = v1.NewAPI(client)
	s.awaitData(t, fmt.Sprintf("sum(up) == %d", len(targets)))
	return s
}

func (s server) awaitData(t *testing.T, query string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		value, _, _, err := s.Query(t.Context(), query, time.Now())
		if data, _ := value.(model.Vector); len(data) == 0 {
			return errors.Join(fmt.Errorf("no data for %s", query), err)
		}
		return nil
	})
}

// alerts gives the state of each alert in a rule file that is not inactive.
func (s server) alerts(t *testing.T, file string) map[string]v1.AlertState {
	t.Helper()
	rules, err := s.Rules(t.Context(), nil)
	ok(t, err)
	states := map[string]v1.AlertState{}
	for _, group := range slices.DeleteFunc(rules.Groups, func(g v1.RuleGroup) bool { return g.File != file }) {
		for _, rule := range group.Rules {
			if alerting, is := rule.(v1.AlertingRule); is {
				if alerting.LastError != "" {
					t.Fatalf("%s: %s", alerting.Name, alerting.LastError)
				}
				for _, alert := range alerting.Alerts {
					states[alerting.Name] = alert.State
				}
			}
		}
	}
	return states
}

// An exporter publishes the real broker's offsets and members under the names of the real exporters, which no package registry serves.
type exporter struct {
	admin *kadm.Client
	// names lists, for each group, the exporters in whose names it is published.
	names map[string][]string

	mu sync.Mutex
	// firstSeen holds when a log was first seen to reach past a commit.
	firstSeen map[string]time.Time
}

func startExporter(t *testing.T, admin *kadm.Client, names map[string][]string) string {
	s := httptest.NewServer(&exporter{admin: admin, names: names, firstSeen: map[string]time.Time{}})
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

func (e *exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	lines := map[string]string{}
	for group, names := range e.names {
		shot, err := e.scrape(r.Context(), group)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		for _, name := range names {
			maps.Copy(lines, shot.published(name))
		}
	}
	for series, value := range lines {
		fmt.Fprintln(w, series, value)
	}
}

func (e *exporter) scrape(ctx context.Context, group string) (snapshot, error) {
	described, err1 := e.admin.DescribeGroups(ctx, group)
	commits, err2 := e.admin.FetchOffsets(ctx, group)
	starts, err3 := e.admin.ListStartOffsets(ctx)
	ends, err4 := e.admin.ListEndOffsets(ctx)
	shot, owners := snapshot{group: group, members: len(described[group].Members)}, map[string]string{}
	for _, m := range described[group].Members {
		if assigned, is := m.Assigned.AsConsumer(); is {
			for _, topic := range assigned.Topics {
				for _, index := range topic.Partitions {
					owners[fmt.Sprint(topic.Topic, index)] = m.MemberID
				}
			}
		}
	}
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(end.Topic, end.Partition)
		commit, read := commits.Lookup(end.Topic, end.Partition)
		p := partition{
			topic: end.Topic, index: int(end.Partition), start: start.Offset, end: end.Offset,
			read: read, committed: commit.At, owner: owners[fmt.Sprint(end.Topic, end.Partition)],
		}
		if key := fmt.Sprint(p.topic, p.index, " ", p.committed); read && p.committed < p.end {
			if e.firstSeen[key].IsZero() {
				e.firstSeen[key] = time.Now()
			}
			p.age = time.Since(e.firstSeen[key])
		}
		if read || strings.HasSuffix(p.topic, ".DLT") {
			shot.parts = append(shot.parts, p)
		}
	})
	return shot, errors.Join(err1, err2, err3, err4)
}
