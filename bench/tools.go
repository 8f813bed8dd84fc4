//go:build kafka

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/text/ref"
)

const (
	// recordings has dumps, logs and metrics of real services. The benchmark runs in the root of the repository.
	recordings = "internal/app/offline/testdata"
	// laterCalls are timed on each running server.
	laterCalls = 5
)

type arguments = map[string]any

// A work is one call, with the flags and variables of the program that gets it.
type work struct {
	tool       ref.Tool
	source     string
	args       arguments
	flags, env []string
}

// runTools times every tool, and a diagnosis from every source.
func (b *bench) runTools(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "kafka-lag-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	prometheus, stopPrometheus, err := b.startPrometheus(ctx, folder, smallGroup.name)
	if err != nil {
		return err
	}
	defer stopPrometheus()
	stop, err := b.stageGroup(ctx, smallGroup)
	if err != nil {
		return err
	}
	defer stop()
	works, err := b.works(ctx, folder, prometheus)
	if err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < warmUp; {
		if _, err := b.runOwn(ctx, b.kafka.Plain, call{"diagnose_group", smallGroup.name}); err != nil {
			return err
		}
	}
	peer := make([]sample, *runs)
	for i := range peer {
		if peer[i], err = b.runPeer([]string{"--group", smallGroup.name}); err != nil {
			return err
		}
	}
	fmt.Printf("Kafka's tool takes %d ms on the small group. In brackets: how many times as fast.\n\n", typical(peer).took.Milliseconds())
	fmt.Print("| Work | New server | Running server | Command | Command's CPU time | Memory, first call | Requests, first and next call |\n")
	fmt.Print("|---|---|---|---|---|---|---|\n")
	for _, w := range works {
		if err := b.printWork(ctx, w, typical(peer).took); err != nil {
			return fmt.Errorf("%s%s: %w", w.tool.Name, w.source, err)
		}
	}
	fmt.Println()
	return nil
}

// works writes what the calls read into a folder. No call may watch the group, since that takes as long as it is told to.
func (b *bench) works(ctx context.Context, folder, prometheus string) ([]work, error) {
	group := smallGroup.name
	capture, paste := filepath.Join(folder, "capture.json"), filepath.Join(folder, "paste.txt")
	config, login := filepath.Join(folder, "consumer.properties"), filepath.Join(folder, "login")
	described, err := b.kafka.Command(peerTool, "--bootstrap-server", b.kafka.Plain, "--describe", "--group", group).Output()
	describeOnly := fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=%s\nsasl.password=%s\n",
		b.kafka.SASL, kafkatest.Describer, kafkatest.Password)
	live := []string{"--bootstrap-server", b.kafka.Plain, "--workspace", folder}
	offline := []string{"--offline", "--workspace", folder, "--workspace", recordings}
	describer, saving := []string{"--command-config", login, "--workspace", folder}, []string{mcptest.Cache + "=" + folder}
	err = errors.Join(err, os.WriteFile(paste, described, 0o600), os.WriteFile(login, []byte(describeOnly), 0o600),
		os.WriteFile(config, []byte("group.id="+group+"\nmax.poll.records=500\n"), 0o600),
		exec.CommandContext(ctx, string(b.binary), append([]string{"capture", group, "--output", capture}, live...)...).Run())

	named, atOnce := arguments{"group": group}, arguments{"group": group, "window_seconds": 0}
	fromSamples := work{ref.DiagnoseGroup, ", Describe alone and saved samples", atOnce, describer, saving}
	watching := fromSamples
	watching.args = arguments{"group": group, "window_seconds": 30}
	if err == nil {
		_, _, err = b.runCommand(ctx, watching)
	}
	recorded, unknown := filepath.Abs(recordings)
	err = errors.Join(err, unknown)
	reading := func(source string, paths ...string) work {
		return work{ref.DiagnoseOffline, source, arguments{"paths": paths}, offline, nil}
	}
	return []work{
		fromSamples, // first, while the samples are fresh
		{ref.DiagnoseGroup, ", Describe alone and Prometheus", atOnce, slices.Concat(describer, []string{"--prometheus-url", prometheus}), nil},
		{ref.DiagnoseGroup, "", atOnce, live, nil},
		{ref.PartitionLag, "", named, live, nil},
		{ref.DescribeGroup, "", named, live, nil},
		{ref.ListGroups, "", nil, live, nil},
		{ref.GroupHistory, "", atOnce, live, nil},
		{ref.VerifyFix, "", atOnce, live, nil},
		{ref.TuneConsumer, "", arguments{"group": group, "config_path": config}, live, nil},
		{ref.ReviewConsumer, "", nil, live, nil},
		{ref.PlanMonitoring, "", named, live, nil},
		reading(", a capture", capture),
		reading(", a paste", paste),
		reading(", a log", recorded+"/service/spring.log.gz"),
		reading(", a paste, a thread dump and metrics", paste, recorded+"/pools/java.txt.gz", recorded+"/service/micrometer.txt.gz"),
	}, err
}

func (b *bench) printWork(ctx context.Context, w work, peer time.Duration) error {
	var first, later, command, cpu []sample
	var answer string
	for range *runs * ownRuns {
		calls, err := b.runServer(ctx, w, laterCalls, func() {})
		if err != nil {
			return err
		}
		began := time.Now()
		text, used, err := b.runCommand(ctx, w)
		if err != nil {
			return err
		}
		command, cpu = append(command, sample{took: time.Since(began)}), append(cpu, sample{took: used})
		first, later, answer = append(first, calls[0]), append(later, calls[1:]...), text
	}
	log.Printf("%s%s: %.200s", w.tool.Name, w.source, answer)
	var requests []string
	if i := slices.Index(w.flags, b.kafka.Plain); i >= 0 {
		w.flags = slices.Replace(slices.Clone(w.flags), i, i+1, b.kafka.Nowhere)
		b.tap.Take()
		if _, err := b.runServer(ctx, w, 1, func() { requests = append(requests, fmt.Sprint(b.takeRequests())) }); err != nil {
			return err
		}
	}
	ms := func(samples []sample) float64 { return typical(samples).took.Seconds() * 1000 }
	timed := func(samples []sample) string {
		return fmt.Sprintf("%.1f ms (%.0f)", ms(samples), peer.Seconds()*1000/ms(samples))
	}
	fmt.Printf("| `%s`%s | %s | %s | %s | %.0f ms | %.0f MB | %s |\n", w.tool.Name, w.source,
		timed(first), timed(later), timed(command), ms(cpu), typical(first).megabytes, strings.Join(requests, ", "))
	return nil
}

// runServer times the first call from the start of the process, and so many more on their own. It calls after at the end of each.
func (b *bench) runServer(ctx context.Context, w work, more int, after func()) (calls []sample, err error) {
	began := time.Now()
	s, err := start(ctx, b.program(ctx, w, "serve"))
	if err != nil {
		return nil, err
	}
	defer s.stop()
	for range 1 + more {
		_, err := s.send(ctx, w.tool.Name, w.args)
		took := time.Since(began)
		peak, unread := megabytes(s.cmd, "VmHWM")
		if err := errors.Join(err, unread); err != nil {
			return nil, err
		}
		after()
		calls, began = append(calls, sample{took: took, megabytes: peak}), time.Now()
	}
	return calls, nil
}

func (b *bench) runCommand(ctx context.Context, w work) (answer string, cpu time.Duration, err error) {
	args := []string{w.tool.Command, "--json"}
	for _, name := range slices.Sorted(maps.Keys(w.args)) {
		if paths, isList := w.args[name].([]string); isList {
			args = append(args, paths...)
		} else {
			args = append(args, fmt.Sprintf("--%s=%v", ref.Argument(name).Flag(), w.args[name]))
		}
	}
	cmd := b.program(ctx, w, args...)
	out, err := cmd.CombinedOutput()
	if !json.Valid(out) { // the exit code may be a verdict
		return "", 0, fmt.Errorf("%s gave no answer: %w", cmd, errors.Join(err, errors.New(string(out))))
	}
	return string(out), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

func (b *bench) program(ctx context.Context, w work, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, string(b.binary), append(args, w.flags...)...)
	cmd.Env = append(os.Environ(), w.env...)
	return cmd
}
