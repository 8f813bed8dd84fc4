//go:build kafka && slow

package slow

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/replay"
	"kafkalag/internal/testkit/stage"
)

// firstQuestion is late enough for the group to exist.
const firstQuestion = 10 * time.Second

// An inquiry is all the questions about one case.
type inquiry struct {
	Case
	binary mcptest.Binary
	broker *stage.Broker
	score  *replay.Score
	run    *stage.Run

	mu        sync.Mutex
	recording *replay.Recording
	// pastLags wait for the true lag, which is read back at the end.
	pastLags map[time.Duration][]replay.LagPoint
}

// A server is the binary, and beside it the reader from which -record takes the same view. The reader is nil otherwise.
type server struct {
	agent  *mcptest.Agent
	reader *reader
}

// play stages the case, and asks about it at each moment in each view.
func (q *inquiry) play(t *testing.T) *replay.Recording {
	q.run, q.pastLags = q.broker.Start(t, q.Scenario), map[time.Duration][]replay.LagPoint{}
	q.recording = &replay.Recording{Kafka: q.broker.Version, Scenario: q.Scenario, Scripted: q.Script != nil, Blind: q.Blind, Zero: q.run.Zero}
	if q.Script != nil {
		q.Script(q.run)
	}
	q.run.Await(firstQuestion)
	sampling := q.startSampling(t)
	sampledFrom := time.Since(q.run.Zero) + replay.SampledFor
	var questions sync.WaitGroup
	for _, age := range q.ages() {
		q.run.Await(age)
		ask := func(view replay.View, serverOf func(*testing.T) server) {
			questions.Go(func() {
				t.Run(fmt.Sprint(age, " ", view), func(t *testing.T) { q.ask(t, serverOf(t), age, view) })
			})
		}
		ask(replay.Full, func(t *testing.T) server { return q.serve(t, connection.Settings{BootstrapServers: q.broker.Plain}) })
		ask(replay.FirstCall, func(t *testing.T) server { return q.serve(t, q.describer(t)) })
		if age >= sampledFrom {
			ask(replay.Sampled, func(*testing.T) server { return sampling })
		}
	}
	questions.Wait()
	return q.conclude()
}

// startSampling asks the first question, after which a server keeps sampling the group.
func (q *inquiry) startSampling(t *testing.T) server {
	s := q.serve(t, q.describer(t))
	kafkatest.Eventually(t, func() error {
		_, err := s.agent.Try(t, "diagnose_group", mcptest.Args{"group": q.Kind, "window_seconds": 0})
		return err
	})
	if s.reader != nil {
		must(t, s.reader.startSampling(t.Context()))
	}
	return s
}

func (q *inquiry) serve(t *testing.T, settings connection.Settings) server {
	s := server{agent: q.binary.Serve(t, "--bootstrap-server", settings.BootstrapServers, "--command-config", settings.CommandConfig)}
	if *record {
		s.reader = newReader(t, settings, q.Kind)
	}
	return s
}

// describer has Describe alone, so it can read neither the offsets log nor a record.
func (q *inquiry) describer(t *testing.T) connection.Settings {
	const properties = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n" +
		"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;\n"
	path := filepath.Join(t.TempDir(), "client.properties")
	must(t, os.WriteFile(path, fmt.Appendf(nil, properties, kafkatest.Describer, kafkatest.Password), 0o600))
	return connection.Settings{BootstrapServers: q.broker.SASL, CommandConfig: path}
}

func (q *inquiry) ask(t *testing.T, s server, age time.Duration, view replay.View) {
	var recording sync.WaitGroup
	defer recording.Wait()
	if s.reader != nil {
		recording.Go(func() { q.record(t, s.reader, age, view) })
	}
	reply, err := s.agent.Try(t, "diagnose_group", mcptest.Args{"group": q.Kind})
	result := replay.Result{Kind: q.Kind, Age: age, View: view, Grade: replay.Cautious, Why: fmt.Sprint(err)}
	if err == nil {
		var answer replay.Answer
		must(t, json.Unmarshal([]byte(reply.Text), &answer))
		result = q.recording.Judge(age, view, answer)
		t.Log(reply.Text)
	}
	q.score.Add(result)
	if view == replay.Full && q.recording.ScoresPastLag() {
		q.askPastLag(t, s.agent, age)
	}
}

func (q *inquiry) record(t *testing.T, r *reader, age time.Duration, view replay.View) {
	snapshots, err := r.snapshots(t.Context())
	if err != nil {
		t.Error("recording:", err)
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.recording.Moments = append(q.recording.Moments, replay.Moment{Age: age, View: view, Snapshots: snapshots})
}

func (q *inquiry) askPastLag(t *testing.T, agent *mcptest.Agent, age time.Duration) {
	asked := time.Since(q.run.Zero)
	history := agent.Call(t, "group_history", mcptest.Args{"group": q.Kind, "window_seconds": 0})
	answered := time.Since(q.run.Zero)
	var points []replay.LagPoint
	for _, point := range history.LagOverTime {
		ago := time.Duration(point.SecondsAgo) * time.Second
		points = append(points, replay.LagPoint{From: asked - ago, To: answered - ago, Lag: point.Lag, AtMost: point.LagAtMost})
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pastLags[age] = points
}

func (q *inquiry) conclude() *replay.Recording {
	r := q.recording
	r.Partitions = q.run.ReadBack()
	for age, points := range q.pastLags {
		grade, why := r.JudgePastLag(points)
		q.score.Add(replay.Result{Kind: q.Kind, Age: age, View: replay.PastLag, Grade: grade, Why: why})
	}
	return r
}
