package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/client"
	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/app"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/tools"
)

const hostileGroup = "evil\x1b[2J<script>$(id)"

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A person works in a folder, with a cluster whose topic "orders" has 10 records on each of 2 partitions.
type person struct {
	*testing.T
	broker, folder string
}

// newPerson's cluster has the groups "billing" and hostileGroup at offset 4, "ahead" past the end, and "healthy", whose member has read everything.
func newPerson(t *testing.T) person { return newPersonWith(t, time.Now()) }

// newPersonWith gives the records a timestamp.
func newPersonWith(t *testing.T, written time.Time) person {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "orders"))
	noError(t, err)
	t.Cleanup(fake.Close)
	brokers := kgo.SeedBrokers(fake.ListenAddrs()...)
	producer, err := kgo.NewClient(brokers, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	noError(t, err)
	defer producer.Close()
	for i := range int32(20) {
		noError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Partition: i % 2, Timestamp: written}).FirstErr())
	}
	p := person{t, fake.ListenAddrs()[0], t.TempDir()}
	for group, offset := range map[string]int64{"billing": 4, hostileGroup: 4, "ahead": 500, "healthy": 9} {
		p.commit(group, offset)
	}
	member, err := kgo.NewClient(brokers, kgo.ConsumerGroup("healthy"), kgo.ConsumeTopics("orders"), kgo.ClientID(hostileGroup))
	noError(t, err)
	t.Cleanup(member.Close)
	for read := 0; read < 2; {
		read += member.PollFetches(t.Context()).NumRecords()
	}
	noError(t, member.CommitUncommittedOffsets(t.Context()))
	return p
}

// commit sets a group's offset on both partitions.
func (p person) commit(group string, offset int64) {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(p.broker))
	noError(p.T, err)
	defer admin.Close()
	var commits kadm.Offsets
	commits.AddOffset("orders", 0, offset, -1)
	commits.AddOffset("orders", 1, offset, -1)
	noError(p.T, admin.CommitAllOffsets(p.Context(), group, commits))
}

func (p person) command(line string, env ...string) *exec.Cmd {
	cmd := program(p.T, strings.Fields(line)...)
	cmd.Dir = p.folder
	cmd.Env = append(append(cmd.Env, "KAFKA_BOOTSTRAP_SERVERS="+p.broker, "CLAUDE_PROJECT_DIR=", "NO_COLOR=", "CLICOLOR_FORCE=", "TERM=xterm"), env...)
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0") // a second for each run, otherwise
	return cmd
}

// expect runs a command in a pipe. It checks the exit code, and that stdout, a line "stderr:" and stderr together match a pattern.
func (p person) expect(line string, code int, pattern string) (stdout string) {
	p.Helper()
	return p.expectOf(p.command(line), code, pattern)
}

func (p person) expectOf(cmd *exec.Cmd, code int, pattern string) string {
	p.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	all := stdout.String() + "stderr:\n" + stderr.String()
	if got := cmd.ProcessState.ExitCode(); got != code || !regexp.MustCompile("(?s)"+pattern).MatchString(all) || strings.ContainsAny(all, "\x1b\r") {
		p.Errorf("%q: want exit code %d and plain text that matches %s; got %d and\n%s", cmd.Args[1:], code, pattern, got, all)
	}
	return stdout.String()
}

func (p person) write(path, content string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.folder, path)
	}
	noError(p.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (p person) read(name string) string {
	content, err := os.ReadFile(filepath.Join(p.folder, name))
	noError(p.T, err)
	return string(content)
}

func TestCommandsAndExitCodes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line    string
		code    int
		pattern string
	}{
		{"diagnose healthy --window-seconds 1", 3, `^UNKNOWN healthy\nIt keeps up\..*--window-seconds 300.*stderr:\n$`},
		{"diagnose --group ahead --window-seconds 0", 2, `^(ERROR|STOP) ahead · commit-past-end\n`},
		{"diagnose billing --window_seconds 0", 3, `^UNKNOWN billing\n.*stderr:\n$`},
		{"diagnose ahead --window-seconds 0 --json", 2, `^\{"summary":[^\n]*\}\nstderr:\n$`},
		{"verify healthy --window-seconds 1", 1, `^NOT PASSED healthy\n.*must be for 300 s.*✓ draining.*--watch`},
		{"verify healthy --window-seconds 0", 1, `^NOT PASSED healthy\n.*wait at least`},
		{"groups", 0, `^4 groups.*evil\\x1b\[2J.*healthy`},
		{"groups BILL", 0, `^1 group.*billing +\w+ +12 +0 +Empty`},
		{"describe healthy", 0, `is Stable.*evil\\x1b.*orders: 0-1`},
		{"lag billing --group billing --limit 1", 0, `Lag is 12 records.*orders-0 +6  █+.*--offset=1`},
		{"lag " + hostileGroup, 0, `^Group "evil\\x1b`},
		{"history healthy --window-seconds 0", 0, `^Group "healthy" had 0 rebalances`},
		{"tune --processing-ms-per-record 25 --target-records-per-second 900 --offline", 0, `29 consumers`},
		{"monitoring new-group --offline", 0, `^(#[^\n]*\n)*groups:\n.*stderr:\n.*Assumed`},
		{"--version", 0, `^kafka-lag version \S+\n`},
		{"completion bash", 0, `__start_kafka-lag`},
		{"__complete lag b", 0, `^billing\n:4\n`},
		{"__complete lag --group e", 0, `^:4\n`},
		{"__complete tune --client s", 0, `\nspring\n`},

		{"diagnose", 3, "^stderr:\nkafka-lag: name a group"},
		{"diagnose billing --group ahead", 3, `takes one group, and got "ahead" and "billing"`},
		{"diagnose biling", 3, "the nearest: \"billing\".*`kafka-lag groups`"},
		{"diagnose billing --window-seconds 1m", 3, `--window-seconds must be a whole number from 0 to 3600`},
		{"diagnose billing --verbose", 3, `unknown flag: --verbose.*kafka-lag diagnose --help`},
		{"diagnose billing --bootstrap-server=", 3, `no broker is set; start kafka-lag with --bootstrap-server`},
		{"offline com.acme.billing", 3, `no file "com.acme.billing"; if that is the group, give it with --group`},
		{"offline billing gone.txt", 3, `cannot read "gone.txt"`},
		{"diagnose billing --report -", 3, `^stderr:.*--report takes a path, not "-"`},
		{"diagnose billing --report --json", 3, `^stderr:.*--report takes a path, not "--json"`},
		{"monitoring billing --output-dir --force", 3, `^stderr:.*--output-dir takes a path, not "--force"`},
		{"diagnos", 3, `Did you mean this\?\s+diagnose`},
		{"help diagnos", 3, `unknown command "diagnos"`},
		{"completion ksh", 3, `unknown command "ksh"`},
		{"tune", 3, `give --group, --config-path or --processing-ms-per-record`},
	} {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			newPerson(t).expect(c.line, c.code, c.pattern) // a shared cluster's records would age while the case waits its turn
		})
	}
}

// A tool or an argument that is added must reach the command line too.
func TestEveryToolIsACommand(t *testing.T) {
	t.Parallel()
	session, err := client.NewInProcessClient(tools.NewServer(app.New(app.Config{}), app.Config{}))
	noError(t, err)
	agent := mcptest.Connect(t, session)
	commands := map[string]*cobra.Command{}
	for _, job := range app.Jobs {
		commands[job.Name] = toolCommand{job}.command(nil)
	}
	for _, tool := range agent.Tools {
		for name := range tool.InputSchema.Properties {
			if cmd := commands[tool.Name]; cmd == nil || cmd.Flags().Lookup(strings.ReplaceAll(name, "_", "-")) == nil {
				t.Errorf("%s of %s has no flag", name, tool.Name)
			}
		}
	}
	var got, want any
	stdout := person{T: t}.expect("tune --json --client sarama --processing-ms-per-record 2.5 --target-records-per-second 9000 --partitions 4 --commits-in-code", 0, "")
	noError(t, json.Unmarshal([]byte(stdout), &got))
	noError(t, json.Unmarshal([]byte(agent.Call(t, "tune_consumer", mcptest.Args{
		"client": "sarama", "processing_ms_per_record": 2.5, "target_records_per_second": 9000, "partitions": 4, "commits_in_code": true,
	}).Text), &want))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("--json must be the tool's result:\n%s", diff)
	}
}

func TestHelpFitsAndItsExamplesParse(t *testing.T) {
	for _, c := range app.Jobs {
		root := rootCommand()
		var help strings.Builder
		root.SetOut(&help)
		for _, args := range [][]string{{"--help"}, {c.Command, "--help"}} {
			root.SetArgs(args)
			noError(t, root.Execute())
		}
		for line := range strings.Lines(help.String()) {
			if utf8.RuneCountInString(line) > 81 {
				t.Errorf("too wide: %s", line)
			}
		}
		for _, example := range c.Examples {
			example = c.Command + " " + example
			cmd, args, err := root.Find(strings.Fields(example))
			if err != nil || cmd.Name() != c.Command || cmd.ParseFlags(args) != nil || !strings.Contains(help.String(), example) {
				t.Errorf("%s is no example of %s", example, c.Command)
			}
		}
	}
}

func TestTuneReadsAFileAnywhere(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	config := p.write(filepath.Join(t.TempDir(), "consumer.properties"), "max.poll.records=500\nmax.poll.interval.ms=8000\n")
	relative, err := filepath.Rel(p.folder, config)
	noError(t, err)
	const change = "\n-max.poll.records=500\n\\+max.poll.records=160\n"
	p.expect("tune --processing-ms-per-record 25 --config-path "+config, 0, change)
	stdout := p.expectOf(p.command("tune --processing-ms-per-record 25 --save-diff fix.patch --config-path "+relative, "CLAUDE_PROJECT_DIR="+t.TempDir()), 0, change+".*Wrote fix.patch")
	if saved := p.read("fix.patch"); !strings.HasPrefix(saved, "--- a/consumer.properties\n") || !strings.Contains(stdout, saved) {
		t.Errorf("the diff that is saved must be the one shown:\n%s", saved)
	}
	p.expect("tune --config-path gone.yml", 3, `cannot read "gone.yml"`)
	p.expect("tune --processing-ms-per-record 25 --save-diff "+config, 3, `^stderr:.*would overwrite`)
}

func TestReport(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.write("incident.html", "an earlier report")
	p.expect("diagnose "+hostileGroup+" --window-seconds 2 --report incident.html", 3, `^UNKNOWN.*Lag over time.*stderr:\nWrote incident.html`)
	if page := p.read("incident.html"); !strings.Contains(page, `evil\x1b[2J&lt;script&gt;`) || strings.Contains(page, "<script") || !strings.Contains(page, "<polyline") {
		t.Error(page)
	}
	p.expect("diagnose billing --report gone/incident.html", 3, `^stderr:.*there is no folder "gone"`)
	p.expect("diagnose billing --report .", 3, `^stderr:.*is a folder`)
}

func TestMonitoringWritesAFolder(t *testing.T) {
	t.Parallel()
	p := person{T: t, folder: t.TempDir()}
	printed := p.expect("monitoring orders", 0, "")
	p.expect("monitoring orders --output-dir new/rules", 0, `Assumed.*stderr:\nWrote new.rules.`)
	written, _ := filepath.Glob(filepath.Join(p.folder, "new", "rules", "*"))
	name := filepath.Join("new", "rules", filepath.Base(written[0]))
	if len(written) != 1 || p.read(name) != printed {
		t.Errorf("%v must hold what is printed", written)
	}
	p.write(name, "edited")
	if p.expect("monitoring orders --output-dir new/rules", 3, `add --force`); p.read(name) != "edited" {
		t.Error("an edit was lost")
	}
	if p.expect("monitoring orders --output-dir new/rules --force", 0, ""); p.read(name) != printed {
		t.Error("--force must replace the file")
	}
	p.expect("monitoring orders --kind jmx", 0, `^==> \S+ <==\n.*\n\n==> \S+ <==\n`)
}
