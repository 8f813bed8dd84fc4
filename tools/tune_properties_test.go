package tools

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"kafkalag/internal/app"
	"kafkalag/internal/clients"
	"kafkalag/internal/service"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/testkit/mcptest"
	_ "kafkalag/internal/testkit/seeded"
)

// A shape writes settings in one format. Noise are lines that may stand between them.
type shape struct {
	client, file, head, tail string
	// line is the format of a name and its value.
	line  string
	name  func(string) string
	noise []string
	// ownKeys is true where only the keys that the file has are read, so that it has them all.
	ownKeys bool
}

func variable(prefix string) func(string) string {
	return func(key string) string { return prefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_")) }
}

var (
	propertiesNoise = []string{"", "# A comment", "db.password=canary-1", "stripe=canary-2", "# old=canary-3", "jaas=a \\\n  canary-4", "#  canary-9+QUJD/RUZH"}
	shapes          = []shape{
		{client: "java", file: "a.properties", head: "group.id=g", line: "%s : %s", noise: propertiesNoise},
		{client: "librdkafka", file: "a.conf", head: "group.id=g", line: "%s=%s", noise: propertiesNoise},
		{client: "streams", file: "a.properties", head: "application.id=g", line: "consumer.%s=%s", noise: propertiesNoise},
		{client: "spring", file: "a.properties", head: "spring.kafka.consumer.group-id=g", line: "spring.kafka.consumer.properties[%s]=${V:%s}", noise: propertiesNoise},
		{client: "smallrye", file: "a.properties", head: "mp.messaging.incoming.in.topic=t", line: "mp.messaging.incoming.in.%s=%s", noise: propertiesNoise},
		{
			client: "spring", file: "a.yml", head: "spring:\n  kafka:\n    consumer:\n      properties:\n        group.id: g", line: "        %s: '%s' # why", tail: "  other: canary-1",
			noise: []string{"", "  # A comment", "        stripe: canary-2", "        pem: |\n          # canary-inside\n          canary-key:", "        list:\n        - canary-3"},
		},
		{
			client: "connect", file: "a.json", head: `{"config": {`, line: `  "consumer.override.%s": "%s",`, tail: `  "connector.class": "C", "topics": "t"` + "\n}}",
			noise: []string{`  "url": "canary-1",`, "  \"list\": [\n  \"canary-2\"\n  ],"},
		},
		{
			client: "kafka-python", file: ".env", head: "KAFKA_GROUP_ID=g", line: `%s="%s"`, name: variable("KAFKA_"), ownKeys: true,
			noise: []string{"", "# A comment", "STRIPE=canary-1", "PEM='\n# canary-inside\n'"},
		},
		{
			client: "spring", file: "a.yaml", head: "kind: Pod\nspec:\n  containers:\n  - env:\n    - name: SPRING_KAFKA_CONSUMER_GROUP_ID\n      value: g",
			line: "    - name: %s\n      value: \"%s\"", name: variable("SPRING_KAFKA_CONSUMER_PROPERTIES_"),
			noise: []string{"    - name: S\n      value: canary-1", "    - {name: T, value: canary-2}", "    - name: U\n      valueFrom:\n        secretKeyRef:\n          name: canary-3"},
		},
		{
			client: "librdkafka", file: "a.yaml", head: "services:\n  app:\n    environment:\n      - KAFKA_GROUP_ID=g", line: "      - %s=${V:-%s}", name: variable("KAFKA_"), ownKeys: true,
			noise: []string{"      - S=canary-1", "      # - S=canary-2"},
		},
		{
			client: "java", file: "A.java", head: "class A { void f() {\n  p.put(\"group.id\", \"g\");", line: `  p.put(ConsumerConfig.%s_CONFIG, "%s");`, name: variable(""), tail: "}}",
			noise: []string{"", "  // A comment", `  p.put("stripe", "canary-1");`, "  /*\n  canary-2\n  */", `  open("canary-3");`},
		},
		{
			client: "librdkafka", file: "a.py", head: "conf = {\n    'group.id': 'g',", line: "    '%s': %s,", tail: "}",
			noise: []string{"    'stripe': 'canary-1',", "    'pem': '''\n    canary-2\n    ''',"},
		},
		{client: "aiokafka", file: "a.py", head: "from aiokafka import *\nc = AIOKafkaConsumer(\n    group_id='g',", line: "    %s=%s,", tail: ")", noise: []string{"    stripe='canary-1',"}},
		{client: "kafkajs", file: "a.js", head: "k.consumer({\n  groupId: 'g',", line: "  %s: %s,", tail: "})", noise: []string{"  stripe: `\n  canary-1`,"}},
		{client: "franz-go", file: "a.go", head: "import \"time\"\nvar o = f(\n\tkgo.ConsumerGroup(\"g\"),", line: "\t%s(%s),", tail: ")", noise: []string{"\tother(\"canary-1\"),"}},
		{client: "kafka-go", file: "a.go", head: "import \"time\"\nvar o = kafka.ReaderConfig{\n\tGroupID: \"g\",", line: "\t%s: %s,", tail: "}", noise: []string{"\tOther: \"canary-1\","}},
	}
)

// draw gives a file, and the numbers that it sets.
func (s shape) draw(t *rapid.T) (string, map[string]string) {
	client, lines, values := clients.Named(s.client), []string{s.head}, map[string]string{}
	for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(client.Settings))).Draw(t, "order") {
		if client.Settings[key].Default == 0 || !s.ownKeys && rapid.Bool().Draw(t, "leaves out "+key) {
			continue
		}
		values[key] = strconv.Itoa(rapid.IntRange(1, 2_000_000).Draw(t, key))
		name := client.Name(key)
		if s.name != nil {
			name = s.name(key)
		}
		value, _ := client.Spell(key, values[key])
		lines = append(lines, fmt.Sprintf(s.line, name, value))
		lines = append(lines, rapid.SliceOfN(rapid.SampledFrom(s.noise), 0, 2).Draw(t, "noise")...)
	}
	text := strings.TrimSuffix(strings.Join(append(lines, s.tail), "\n"), "\n") + "\n"
	for _, way := range []string{"no final newline", "CRLF", "byte-order mark"} {
		if rapid.Bool().Draw(t, way) {
			text = savedAs[way](text)
		}
	}
	return text, values
}

func TestDiffsKeepTheirPromises(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.client+" "+s.file, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			roots, request := workspace.Roots{dir}, app.Call{Context: t.Context()}
			a := app.New(Config{Workspace: roots})
			rapid.Check(t, func(t *rapid.T) {
				args := app.TuneArgs{ConfigPath: s.file, Client: app.ClientID(s.client), MsPerRecord: rapid.Float64Range(0.001, 800_000).Draw(t, "ms"), CommitsInCode: rapid.Bool().Draw(t, "commits") && !s.ownKeys}
				tune := func(text string) (*app.Tuning, map[string]string) {
					if err := os.WriteFile(filepath.Join(dir, s.file), []byte(text), 0o600); err != nil {
						t.Fatal(err)
					}
					r, err := a.Tune(request, args)
					if err != nil {
						t.Fatalf("%v\n%s", err, text)
					}
					source, _ := service.Open(roots, s.file)
					repo, _ := service.Scan(request, roots)
					loaded, _ := repo.Load(source, service.Hints{Client: s.client})
					for _, key := range []string{clients.GroupID, clients.Threads, clients.Topics} {
						delete(loaded.Values, key)
					}
					return r, loaded.Values
				}
				before, want := s.draw(t)
				r, _ := tune(before)
				if answer := string(mustJSON(r)); strings.Contains(answer, mcptest.Canary) || r.Snippet != "" || len(answer) > usualSize {
					t.Fatalf("it must hold no secret, leave nothing out of the diff and stay small: %s\n%s", answer, before)
				}
				// Only the shape with comments after its values has lines that cannot be shown.
				if len(r.Edits) > 0 && !strings.Contains(s.line, "#") {
					t.Fatalf("an ordinary file must get a diff: %+v\n%s", r.Edits, before)
				}
				for _, setting := range r.Settings {
					want[setting.PlainKey] = setting.PlainValue
				}
				after, err := applied(before, r.Patch)
				if err != nil || strings.Count(after, mcptest.Canary) != strings.Count(before, mcptest.Canary) {
					t.Fatalf("the diff must apply, and keep every other line: %v\n%s\n%s", err, before, r.Patch)
				}
				again, got := tune(after)
				if diff := cmp.Diff(want, got); diff != "" || len(again.Settings) > 0 {
					t.Fatalf("%s\na second run proposes %v\n%s", diff, again.Settings, after)
				}
				if broken := brokenRule(s.client, got, args.MsPerRecord); broken != "" {
					t.Fatalf("%s: %v", broken, got)
				}
			})
		})
	}
}

// brokenRule states the clients' constraints a second time, apart from the table that tuning reads them from.
func brokenRule(client string, values map[string]string, ms float64) string {
	number := func(key string) float64 {
		if n, err := strconv.Atoi(values[key]); err == nil {
			return float64(n)
		}
		return float64(clients.Named(client).Settings[key].Default)
	}
	batch, limit, session := number(clients.MaxPollRecords), number(clients.MaxPollInterval), number(clients.SessionTimeout)
	switch client {
	case "librdkafka":
		if batch = 1; limit < session || values[clients.MaxPollRecords] != "" {
			return "librdkafka would not start"
		}
	case "kafkajs":
		batch, limit = 1, min(session, number(clients.RebalanceTimeout))
	case "streams":
		batch = 1
	case "kafka-go":
		batch, ms = 1, 0
	case "franz-go":
		batch, limit = 1, number(clients.RebalanceTimeout)
	}
	switch {
	case batch < 1 || batch*ms > limit/2:
		return "a batch takes over half its limit"
	case 3*number(clients.Heartbeat) > session:
		return "the heartbeat is over a third of the session"
	case session < 6000 || session > 1_800_000:
		return "the broker would refuse the session timeout"
	}
	return ""
}
