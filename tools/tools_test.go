package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalag"
	"kafkalag/internal/app"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/golden"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/ports"
	"kafkalag/skill"
)

type arguments = mcptest.Args

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func agentFor(t *testing.T, config Config) *mcptest.Agent {
	a := app.New(config)
	t.Cleanup(a.Close)
	c, err := client.NewInProcessClient(NewServer(a, config))
	ok(t, err)
	return mcptest.Connect(t, c)
}

// fakeCluster has a topic "orders" whose partition i holds i+10 records, of which each group has committed 5.
func fakeCluster(t *testing.T, partitions int32, groups ...string) (*kfake.Cluster, *mcptest.Agent) {
	fake, err := kfake.NewCluster(kfake.SeedTopics(partitions, "orders"))
	ok(t, err)
	t.Cleanup(fake.Close)
	producer, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	ok(t, err)
	defer producer.Close()
	var records []*kgo.Record
	var commits kadm.Offsets
	for partition := range partitions {
		for range partition + 10 {
			records = append(records, &kgo.Record{Topic: "orders", Partition: partition, Value: []byte(mcptest.Canary)})
		}
		commits.AddOffset("orders", partition, 5, -1)
	}
	ok(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	for _, group := range groups {
		ok(t, kadm.NewClient(producer).CommitAllOffsets(t.Context(), group, commits))
	}
	return fake, agentFor(t, Config{Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}})
}

// The golden file is what a model reads, so that a change to it shows in review.
func TestDefinitions(t *testing.T) {
	var shown []any
	for _, tool := range agentFor(t, Config{}).Tools {
		hints := tool.Annotations
		if !*hints.ReadOnlyHint || *hints.DestructiveHint || *hints.OpenWorldHint {
			t.Errorf("%s is not marked as read-only", tool.Name)
		}
		if text := string(mustJSON(tool)); regexp.MustCompile(`"\$ref"|"oneOf"|"null"|"\w+":true[,}]`).MatchString(regexp.MustCompile(`"\w+Hint":true`).ReplaceAllString(text, "")) {
			t.Errorf("%s uses a schema feature that some clients refuse: %s", tool.Name, text)
		}
		var input jsonschema.Schema
		ok(t, json.Unmarshal(mustJSON(tool.InputSchema), &input))
		for name, property := range input.Properties.FromOldest() {
			numeric := property.Type == "integer" || property.Type == "number"
			if property.Description == "" || numeric && (property.Minimum == "" || property.Maximum == "") {
				t.Errorf("%s.%s needs a description, and a number needs both bounds", tool.Name, name)
			}
		}
		if !strings.Contains(kafkalag.Skill, "`"+tool.Name+"`") {
			t.Errorf("SKILL.md does not mention %s", tool.Name)
		}
		shown = append(shown, map[string]any{"name": tool.Name, "description": tool.Description, "arguments": tool.InputSchema})
	}
	got, err := json.MarshalIndent(shown, "", "  ")
	ok(t, err)
	golden.File(t, "testdata/definitions.json", string(got))
}

func TestTheWholeToolListStaysSmall(t *testing.T) {
	const limit = 20_000
	config := Config{}
	a := app.New(config)
	defer a.Close()
	reply := string(mustJSON(NewServer(a, config).HandleMessage(t.Context(), []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))))
	if schemas := strings.Count(reply, `"outputSchema"`); len(reply) >= limit || schemas != len(app.Jobs) {
		t.Errorf("tools/list has %d bytes, with %d output schemas; it must stay under %d", len(reply), schemas, limit)
	}
}

func TestSkillIsServed(t *testing.T) {
	agent := agentFor(t, Config{})
	list, err := agent.ListResources(t.Context(), mcp.ListResourcesRequest{})
	ok(t, err)
	read, err := agent.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: list.Resources[0].URI}})
	ok(t, err)
	if !strings.HasSuffix(list.Resources[0].URI, "SKILL.md") || read.Contents[0].(mcp.TextResourceContents).Text != kafkalag.Skill {
		t.Errorf("got %+v", read)
	}
}

// Codex loads a plugin's skill only from skills/NAME, and follows no link.
func TestThePluginsCopyOfTheSkillIsCurrent(t *testing.T) {
	golden.File(t, "../skills/"+skill.Name+"/SKILL.md", kafkalag.Skill)
}

func TestBadInputSaysWhatToChange(t *testing.T) {
	_, agent := fakeCluster(t, 1, "order_processing_group", "billing")
	for _, c := range []struct {
		tool string
		args arguments
		want string
	}{
		{"diagnose_group", arguments{"group": "order_procesing_group"}, `the nearest: "order_processing_group"`},
		{"diagnose_group", arguments{"group_id": "billing"}, "this tool takes group, window_seconds"},
		{"diagnose_group", nil, "group is required"},
		{"diagnose_group", arguments{"group": ""}, "group is required"},
		{"diagnose_group", arguments{"group": []string{"billing"}}, "must be a string"},
		{"diagnose_group", arguments{"group": "billing", "window_seconds": 41}, "from 0 to 40"},
		{"diagnose_group", arguments{"group": "billing", "window_seconds": 1.5}, "a whole number"},
		{"diagnose_group", arguments{"group": strings.Repeat("x", 40_000)}, "there is no group"},
		{"partition_lag", arguments{"group": "billing", "topic": "order"}, "it reads orders"},
		{"partition_lag", arguments{"group": "billing", "offset": -1}, "from 0"},
		{"tune_consumer", arguments{"processing_ms_per_record": "NaN"}, "must be a number"},
		{"tune_consumer", arguments{"processing_ms_per_record": 0}, "must be a number"},
		{"tune_consumer", arguments{"client": "rust"}, `"librdkafka"`},
		{"tune_consumer", arguments{"config_path": "consumer.properties"}, "--workspace"},
		{"tune_consumer", arguments{"group": "biling", "processing_ms_per_record": 5}, `the nearest: "billing"`},
	} {
		if text := agent.Refusal(t, c.tool, c.args); !strings.Contains(text, c.want) || len(text) > 1000 {
			t.Errorf("%s %.80v: want %q in %.300s", c.tool, c.args, c.want, text)
		}
	}
	if answer := agent.Call(t, "partition_lag", arguments{"group": "billing", "limit": "1", "offset": 0.0, "topic": nil}); *answer.TotalLag != 5 {
		t.Errorf("a quoted number and a null should be forgiven: %s", answer.Text)
	}
}

func TestTroubleWithSettingsIsAToolError(t *testing.T) {
	closed := ports.Address(t)
	dir := t.TempDir()
	file := func(lines ...string) connection.Settings {
		config, err := os.CreateTemp(dir, "*.properties")
		ok(t, err)
		fmt.Fprintln(config, strings.Join(lines, "\n"))
		ok(t, config.Close())
		return connection.Settings{BootstrapServers: closed, CommandConfig: config.Name()}
	}
	for want, settings := range map[string]connection.Settings{
		"--bootstrap-server HOST:PORT": {},
		"did not expand":               {BootstrapServers: "${KAFKA_BROKERS}"},
		"nothing listens there":        {BootstrapServers: "PLAINTEXT://" + closed},
		"does not exist":               {BootstrapServers: closed, CommandConfig: filepath.Join(dir, "none")},
		"security.protocol must be":    file("security.protocol=canary-"),
		"sasl.mechanism must be":       file("security.protocol=SASL_SSL", "sasl.mechanism=canary-"),
		"username and a password":      file("security.protocol=SASL_SSL", "sasl.mechanism=PLAIN", "sasl.jaas.config=M required", `password="canary-";`),
		"not a PEM, PKCS#12 or JKS":    file("security.protocol=SSL", "ssl.truststore.location="+filepath.ToSlash(file("canary-").CommandConfig)),
	} {
		agent := agentFor(t, Config{Cluster: settings})
		if text := agent.Refusal(t, "list_groups", nil); !strings.Contains(text, want) {
			t.Errorf("want %q in %s", want, text)
		}
	}
}

func TestTuningNeedsNoBroker(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "consumer.properties"), []byte("group.id=g\nssl.key.password=canary-\nmax.poll.records=500\n"), 0o600))
	agent := agentFor(t, Config{Workspace: workspace.Roots{dir}})
	answer := agent.Call(t, "tune_consumer", arguments{
		"group": "g", "config_path": "consumer.properties", "processing_ms_per_record": 1000, "target_records_per_second": 8,
	})
	if !strings.Contains(answer.Diff, "-max.poll.records=500\n+max.poll.records=150\n") || answer.ConsumersNeeded != 10 || len(answer.Skipped) != 1 {
		t.Errorf("want a diff, ten consumers, and the live group skipped: %s", answer.Text)
	}
	if text := agent.Refusal(t, "tune_consumer", arguments{"config_path": "../consumer.properties"}); !strings.Contains(text, "outside the workspace") {
		t.Error(text)
	}
}

func TestLargeAnswersAreCutAndCanBePaged(t *testing.T) {
	const partitions = 300
	_, agent := fakeCluster(t, partitions, "g")
	first := agent.Call(t, "partition_lag", arguments{"group": "g"})
	if len(first.Partitions)+first.LeftOut.Rows != partitions || !strings.Contains(first.Summary, "lagging partitions not dated") {
		t.Errorf("it should count the rows left out, and say what max_lag_seconds covers: %.600s", first.Text)
	}
	var seen []int
	for len(seen) < partitions {
		page := agent.Call(t, "partition_lag", arguments{"group": "g", "offset": len(seen), "limit": 1000})
		if page.Partitions[0].LagSeconds == nil || *page.TotalLag != *first.TotalLag {
			t.Fatalf("each page is dated, and gives the whole total: %.600s", page.Text)
		}
		for _, row := range page.Partitions {
			seen = append(seen, -row.Partition)
		}
	}
	if len(slices.Compact(seen)) != partitions || !slices.IsSorted(seen) {
		t.Errorf("the pages should hold each partition once, worst first: %v", seen)
	}
}

func TestOddGroupIDsAreEscapedAndCanBePassedBack(t *testing.T) {
	groups := []string{"a\x1b[2J\u202e\n"}
	for i := range 120 {
		groups = append(groups, fmt.Sprint(strings.Repeat("z", 200), i))
	}
	_, agent := fakeCluster(t, 1, groups...)
	list := agent.Call(t, "list_groups", nil)
	if list.Groups[0].Group != `a\x1b[2J\u202e\n` || len(list.Groups)+list.LeftOut.Rows != len(groups) {
		t.Fatalf("%.600s", list.Text)
	}
	if answer := agent.Call(t, "partition_lag", arguments{"group": list.Groups[0].Group}); *answer.TotalLag != 5 {
		t.Error(answer.Text)
	}
}

func TestOneSnapshotPutsExpiringRecordsBeforeALargerLag(t *testing.T) {
	fake, agent := fakeCluster(t, 100, "large")
	ok(t, fake.CreateTopic("brief", 1, map[string]string{"retention.ms": "3600000"}))
	producer, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.DefaultProduceTopic("brief"))
	ok(t, err)
	defer producer.Close()
	for range 3 {
		ok(t, producer.ProduceSync(t.Context(), &kgo.Record{Timestamp: time.Now().Add(-55 * time.Minute)}).FirstErr())
	}
	var start kadm.Offsets
	start.AddOffset("brief", 0, 0, -1)
	ok(t, kadm.NewClient(producer).CommitAllOffsets(t.Context(), "small", start))
	if list := agent.Call(t, "list_groups", nil); list.Groups[0].Group != "small" || *list.Groups[1].TotalLag < 1000 || !list.Skips("history") {
		t.Error(list.Text)
	}
}

func TestUnknownIsNeverZero(t *testing.T) {
	fake, agent := fakeCluster(t, 2, "g")
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: "orders", Partitions: []int32{1}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	answer := agent.Call(t, "partition_lag", arguments{"group": "g"})
	if worst := answer.Partitions[0]; worst.Partition != 1 || worst.Lag != nil || worst.End != nil || !answer.Skips("lag") || !strings.Contains(answer.Summary, "unknown on 1") {
		t.Errorf("the unreadable partition comes first, with no numbers: %s", answer.Text)
	}
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	d := agent.Call(t, "diagnose_group", arguments{"group": "g", "window_seconds": 0})
	if d.TotalLag != nil || d.Status != "UNKNOWN" || !d.Skips("commits") {
		t.Errorf("with no commits readable there is no total and no verdict: %s", d.Text)
	}
}

func TestEveryToolSendsOnlyReads(t *testing.T) {
	fake, _ := fakeCluster(t, 2, "g")
	var mu sync.Mutex
	sent := map[string]bool{}
	fake.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		mu.Lock()
		defer mu.Unlock()
		sent[kmsg.NameForKey(req.Key())] = true
		if metadata, is := req.(*kmsg.MetadataRequest); is && metadata.AllowAutoTopicCreation {
			sent["a request to create a topic"] = true
		}
		return nil, nil, false
	})
	p := newProject(t)
	p.write(t, "consumer.properties", "group.id=g\n")
	agent := agentFor(t, Config{Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}, Workspace: workspace.Roots{p.dir}})
	for _, tool := range agent.Tools {
		agent.Call(t, tool.Name, mcptest.Fitting(tool, arguments{"group": "g", "window_seconds": 1, "processing_ms_per_record": 5, "text": "Consumer group 'g' has no active members."}))
	}
	mu.Lock()
	defer mu.Unlock()
	read := regexp.MustCompile(`^(ApiVersions|Metadata|FindCoordinator|(Offset)?Fetch|List\w+|\w*Describe\w*)$`)
	for name := range sent {
		if !read.MatchString(name) {
			t.Errorf("a tool sent %s", name)
		}
	}
	if !sent["Fetch"] {
		t.Errorf("the recording missed requests: %v", sent)
	}
}

func TestAWatchReportsProgressAndCanBeCancelled(t *testing.T) {
	_, agent := fakeCluster(t, 1, "g")
	ctx, cancel := context.WithCancel(t.Context())
	agent.OnNotification(func(n mcp.JSONRPCNotification) {
		if fields := n.Params.AdditionalFields; fields["progressToken"] == "token" && fields["total"] == 40.0 {
			cancel()
		}
	})
	reply, err := agent.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{
		Name: "group_history", Arguments: arguments{"group": "g", "window_seconds": 40}, Meta: &mcp.Meta{ProgressToken: "token"},
	}})
	if ctx.Err() == nil || err == nil && !reply.IsError {
		t.Errorf("the first report should have ended the call: %v, %v", reply, err)
	}
}
