package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/tools/txtar"

	"kafkalag/internal/app"
	"kafkalag/internal/clients"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/testkit/golden"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/text/ref"
)

// A project is a workspace, with an agent that has no broker.
type project struct {
	dir   string
	agent *mcptest.Agent
}

func newProject(t *testing.T) project {
	dir := t.TempDir()
	return project{dir, agentFor(t, Config{Workspace: workspace.Roots{dir}})}
}

func (p project) write(t *testing.T, name, content string) {
	path := filepath.Join(p.dir, name)
	ok(t, os.MkdirAll(filepath.Dir(path), 0o700))
	ok(t, os.WriteFile(path, []byte(content), 0o600))
}

func (p project) tune(t *testing.T, args arguments) (r app.Tuning) {
	t.Helper()
	ok(t, json.Unmarshal([]byte(p.agent.Call(t, "tune_consumer", args).Text), &r))
	return r
}

func applied(content, diff string) (string, error) {
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err != nil || len(files) == 0 {
		return content, err
	}
	var patched bytes.Buffer
	err = gitdiff.Apply(&patched, strings.NewReader(content), files[0])
	return patched.String(), err
}

// saved is what --save-diff writes.
func (p project) saved(t *testing.T, args arguments) string {
	job := app.Jobs[slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Tool == ref.TuneConsumer })]
	r, err := job.Run(app.New(Config{Workspace: workspace.Roots{p.dir}}), app.Call{Context: t.Context()}, args)
	ok(t, err)
	return r.(*app.Tuning).Patch
}

// patch holds the patched files to needing nothing more, and gives the one that holds the consumer. It leaves them as they were.
func (p project) patch(t *testing.T, args arguments) (r app.Tuning, patched string) {
	t.Helper()
	r = p.tune(t, args)
	if r.Patch = r.Diff; len(r.Edits) > 0 {
		r.Patch = p.saved(t, args)
	}
	if r.Patch == "" {
		return r, ""
	}
	files, _, err := gitdiff.Parse(strings.NewReader(r.Patch))
	ok(t, err)
	for _, file := range files {
		name := strings.TrimPrefix(file.NewName, "b/")
		before, err := os.ReadFile(filepath.Join(p.dir, name))
		ok(t, err)
		var after bytes.Buffer
		ok(t, gitdiff.Apply(&after, bytes.NewReader(before), file))
		p.write(t, name, after.String())
		defer p.write(t, name, string(before))
	}
	if again := p.tune(t, args); again.Diff != "" || len(again.Edits) > 0 {
		t.Errorf("%v: a second run proposes more:\n%+v", args, again.Changes)
	}
	after, err := os.ReadFile(filepath.Join(p.dir, r.ConfigPath))
	ok(t, err)
	return r, string(after)
}

// savedAs are ways to save a file. Each must give the same patched file, saved in the same way.
var savedAs = map[string]func(string) string{
	"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"byte-order mark":  func(text string) string { return "\ufeff" + text },
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
}

func TestTuningGoldens(t *testing.T) {
	paths, _ := filepath.Glob("testdata/tune/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			ok(t, err)
			p, files := newProject(t), map[string]string{}
			for _, file := range archive.Files {
				if files[file.Name] = string(file.Data); !slices.Contains([]string{"calls", "renders", "answers"}, file.Name) {
					p.write(t, file.Name, string(file.Data))
				}
			}
			var answers strings.Builder
			for line := range strings.Lines(files["calls"]) {
				var args arguments
				ok(t, json.Unmarshal([]byte(line), &args))
				r, patched := p.patch(t, args)
				fmt.Fprintf(&answers, "> %s%s\n", line, digest(r))
				for way, save := range savedAs {
					if strings.Contains(r.Patch, "+++ b/"+r.ConfigPath) {
						p.write(t, r.ConfigPath, save(files[r.ConfigPath]))
						if _, got := p.patch(t, args); got != save(patched) {
							t.Errorf("%s with %s:\n%s", r.ConfigPath, way, cmp.Diff(save(patched), got))
						}
						p.write(t, r.ConfigPath, files[r.ConfigPath])
					}
				}
			}
			archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "answers" })
			archive.Files = append(archive.Files, txtar.File{Name: "answers", Data: []byte(answers.String())})
			golden.File(t, path, string(txtar.Format(archive)))
		})
	}
}

// digest gives each warning by its first sentence.
func digest(r app.Tuning) string {
	lines := []string{r.Summary, "client: " + r.Client + ". " + r.ClientEvidence}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+before(warning, ". "))
	}
	for _, candidate := range r.Candidates {
		lines = append(lines, "candidate: "+candidate)
	}
	for line := range strings.Lines(r.Snippet) {
		lines = append(lines, "snippet: "+strings.TrimSpace(line))
	}
	for _, e := range r.Edits {
		lines = append(lines, fmt.Sprintf("edit: %s:%d %s %s %q to %q", e.File, e.Line, e.Action, e.Key, e.Old, e.New))
	}
	if r.AddPartitions != nil {
		lines = append(lines, "command: "+r.AddPartitions.Command)
	}
	return strings.Join(lines, "\n") + "\n" + r.Patch
}

func TestEveryClientIsOfferedAndTuned(t *testing.T) {
	p := newProject(t)
	tune := app.Jobs[slices.IndexFunc(app.Jobs, func(job app.Job) bool { return job.Tool == ref.TuneConsumer })]
	offered, _ := inputSchema(tune).Properties.Get("client")
	if len(offered.Enum) != len(clients.All) {
		t.Errorf("%d clients are offered, and %d known", len(offered.Enum), len(clients.All))
	}
	for _, client := range offered.Enum {
		r := p.tune(t, arguments{"client": client, "processing_ms_per_record": 200_000})
		switch warnings := strings.Join(r.Warnings, ""); {
		case client == "kafka-go":
			if strings.Contains(r.Snippet, "Timeout") || !strings.Contains(warnings, "handled twice") {
				t.Errorf("slow work evicts no kafka-go Reader: %+v", r)
			}
		case client == "share":
			if strings.Contains(r.Snippet, "interval") || !strings.Contains(warnings, "share.record.lock.duration.ms") {
				t.Errorf("a share consumer's limit is the group's record lock: %+v", r)
			}
		case r.Client != client || !strings.Contains(r.Snippet, "400") || len(r.Rollout) == 0:
			t.Errorf("%s should get a timeout of 400 s in its snippet: %+v", client, r)
		}
	}
}

func TestBadConfigGetsAQuickErrorThatNamesTheCause(t *testing.T) {
	p := newProject(t)
	const java = "import org.apache.kafka.clients.consumer.*;\n"
	for _, c := range []struct{ name, content, want string }{
		{"a.yaml", "a: 1\nb: canary-x\n\tc: 2\n", "line 2"},
		{"a.yaml", "a: 1\nb: 2\nc: *canary-x\n", "line 3"},
		{"a.yaml", "a: 1\n{{- if .Values.x }}\nb: 1\n", "Helm"},
		{"a.yaml", "kind: ConfigMap\ndata:\n  a.properties: |\n    a=1\n    b=\\ucanary-x\n", "line 5"},
		{"a.json", "{\n\"a\": 1,\n\"b\": canary-x\n}", "line 3"},
		{"a.json", "", "line 1"},
		{".env", "A=1\nB=\"canary-x\n", "line 2"},
		{"A.java", "class A {\n void f( {\n}", "line 2"},
		{"a.properties", strings.Repeat("#\n", workspace.MaxFileSize), "1 MB"},
		{"a.properties", "a=\x00", "not a text file"},
		{"a.xml", "<a/>", "file type is not supported"},
		{"a.yml", "spring.kafka.consumer.properties.max.poll.interval.ms: 5m", "line 1 must be a whole number"},
		{"a.yml", "spring.kafka.consumer.max-poll-interval: -5m", "line 1 must be a whole number"},
		{"a.conf", "queued.min.messages=1\nmax.poll.interval.ms=86400001", "to 86400000"},
		{"A.java", java + `class A {{ p.put("max.poll.records", -1); }}`, "line 2 must be a whole number"},
		{"a.go", "import \"github.com/twmb/franz-go/pkg/kgo\"\nvar o = f(kgo.SessionTimeout(45000))", "nanoseconds"},
	} {
		p.write(t, c.name, c.content)
		if got := p.agent.Refusal(t, "tune_consumer", arguments{"config_path": c.name}); !strings.Contains(got, c.want) {
			t.Errorf("%.60q: got %q, want it to mention %q", c.content, got, c.want)
		}
	}
	for _, value := range []string{"", "0", "-5", "-1", "many", "500 # tuned", `"500"`, "1,000", "5m", "2147483648", "${BATCH:0}"} {
		p.write(t, "a.properties", "\nmax.poll.records="+value)
		if got := p.agent.Refusal(t, "tune_consumer", arguments{"config_path": "a.properties"}); !strings.Contains(got, "max.poll.records on line 2") {
			t.Errorf("%q: got %q", value, got)
		}
	}
	for want, args := range map[string]arguments{
		"check the units": {"processing_ms_per_record": 100_000, "target_records_per_second": 1e9},
		"the maximum":     {"processing_ms_per_record": 1_000_000, "client": "kafkajs"},
	} {
		if got := p.agent.Refusal(t, "tune_consumer", args); !strings.Contains(got, want) {
			t.Errorf("%v: got %q", args, got)
		}
	}
}

func TestManyCandidatesAreCut(t *testing.T) {
	p := newProject(t)
	const count = 400
	for i := range count {
		p.write(t, fmt.Sprintf("overlays/region-%d/consumer.properties", i), "group.id=orders\n")
	}
	r := p.tune(t, arguments{"group": "orders", "processing_ms_per_record": 800})
	if r.Diff != "" || r.LeftOut == nil || r.LeftOut.Rows+len(r.Candidates) != count {
		t.Errorf("got %d candidates, and %+v left out", len(r.Candidates), r.LeftOut)
	}
}

func TestAliasesCannotBlowUp(t *testing.T) {
	p, text := newProject(t), "a0: &a0 {x: 1}\nloop: &loop {again: *loop}\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d {x: *a%d, y: *a%[2]d}\n", i+1, i)
	}
	p.write(t, "a.yml", text+"spring.kafka.consumer.max-poll-records: 500\n")
	began := time.Now()
	if r := p.tune(t, arguments{"config_path": "a.yml", "processing_ms_per_record": 800}); r.Diff == "" || time.Since(began) > app.Deadline/2 {
		t.Errorf("after %s: %+v", time.Since(began), r)
	}
}

func TestALongAnswerLosesWordsButNoDiffOrWarning(t *testing.T) {
	p := newProject(t)
	p.write(t, "application.properties", "spring.kafka.consumer.max-poll-records=${BATCH:500}\nspring.kafka.consumer.session-timeout=1\n")
	whole := p.tune(t, arguments{"config_path": "application.properties", "processing_ms_per_record": 800, "target_records_per_second": 100, "partitions": 3})
	diff, warnings, limit := whole.Diff, len(whole.Warnings), len(mustJSON(whole))*19/20
	answer, err := fit(&whole, limit)
	ok(t, err)
	if len(answer) > limit || whole.Diff != diff || len(whole.Warnings) != warnings || !bytes.Contains(answer, []byte("variable BATCH")) {
		t.Errorf("within %d bytes: %s", limit, answer)
	}
}

func TestTheSummaryOpensWithAnUncuredCause(t *testing.T) {
	fake, agent := fakeCluster(t, 1)
	producer, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...))
	ok(t, err)
	defer producer.Close()
	var beyond kadm.Offsets
	beyond.AddOffset("orders", 0, 1000, -1)
	ok(t, kadm.NewClient(producer).CommitAllOffsets(t.Context(), "billing", beyond))
	answer := agent.Call(t, "tune_consumer", arguments{"group": "billing", "processing_ms_per_record": 800})
	if !strings.HasPrefix(answer.Summary, "Settings will not fix this: the diagnosis is commit-past-end") || !strings.Contains(answer.Warnings[0], "commit-past-end") {
		t.Error(answer.Text)
	}
}

func TestAScrapeGivesTheTimePerRecord(t *testing.T) {
	const timer = `spring_kafka_listener_seconds_%s{exception="none",name="org.springframework.kafka.KafkaListenerEndpointContainer#0-0",result="success"} %d` + "\n"
	p := newProject(t)
	p.write(t, "application.properties", "spring.kafka.consumer.group-id=orders\n")
	p.write(t, "metrics.txt", fmt.Sprintf(timer, "count", 400)+fmt.Sprintf(timer, "sum", 800))
	args := arguments{"config_path": "application.properties", "log_paths": []string{"metrics.txt"}}
	if r := p.tune(t, args); r.MsPerRecord != 2000 || !strings.Contains(r.Basis, "timer") || !strings.Contains(r.Diff, "max-poll-records=") {
		t.Errorf("got %+v", r)
	}
	if args["processing_ms_per_record"] = 5; p.tune(t, args).MsPerRecord != 5 {
		t.Error("a given time must win")
	}
	if text := p.agent.Refusal(t, "tune_consumer", arguments{"log_paths": []string{"application.properties"}}); !strings.Contains(text, "holds no time per record") {
		t.Error(text)
	}
}

func TestScalingRaisesAnAutoscalersBounds(t *testing.T) {
	p := newProject(t)
	p.write(t, "consumer.properties", "group.id=orders\nmax.poll.records=100\n")
	p.write(t, "deploy.yaml", `kind: Deployment
metadata: {name: orders}
spec:
  replicas: 2
---
kind: HorizontalPodAutoscaler
metadata: {name: orders}
spec:
  scaleTargetRef: {kind: Deployment, name: orders}
  maxReplicas: 3
`)
	r, _ := p.patch(t, arguments{"config_path": "consumer.properties", "processing_ms_per_record": 100, "target_records_per_second": 48, "partitions": 12})
	if !strings.Contains(r.Diff, "+  maxReplicas: 6") || !strings.Contains(r.Diff, "+  minReplicas: 6") ||
		strings.Contains(r.Diff, "+  replicas") {
		t.Errorf("%s\n%s", r.Diff, r.Warnings)
	}
}
