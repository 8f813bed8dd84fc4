package tools

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafkalag/internal/app"
	"kafkalag/internal/render/sarif"
	"kafkalag/internal/render/terminal"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
)

// A template is a file whose batch or timeout must change. A secret may stand on a line of its own at each <line>,
// among the items of a line at each <item>, in a comment at each <end> of a line, and <within> a setting.
type template struct {
	client, file, text string
	// line and item are formats of a key and a value. comment begins one that runs to the end of its line.
	line, item, comment string
}

var templates = []template{
	{"java", "a.properties", "<line>group.id=g<end>\n<line>max.poll.records=500\n<line>enable.auto.commit=true<end>\n<line>", "%s=%s", "", "#"},
	{"java", "b.properties", "<line>group.id=g\nmax.poll.records=500<end>\n<line>", "%s %s", "", "#"},
	{"librdkafka", "a.ini", "[kafka]\n<line>group.id=g\n<line>max.poll.interval.ms=50000\n<line>", "%s = %s", "", ";"},
	{"kafka-python", ".env", "<line>KAFKA_GROUP_ID=g<end>\n<line>KAFKA_MAX_POLL_RECORDS=500<end>\n<line>", "%s='%s'", "", "#"},
	{
		"spring", "application.yml", "spring:<end>\n  kafka:\n    consumer:<end>\n<line>      group-id: g<end>\n<line>      max-poll-records:<end>\n" +
			"        500<end>\n<line>", "      %s: '%s'", "", "#",
	},
	{"spring", "application.yml", "<line>spring.kafka.consumer: {<item>group-id: g, <item>max-poll-records: 500}<end>\n<line>", "%s: ['%s']", "%s: '%s', ", "#"},
	{
		"spring", "pod.yaml", "kind: Pod\nspec:\n  containers:\n  - env:<end>\n<line>    - name: SPRING_KAFKA_CONSUMER_GROUP_ID<end>\n      value: g\n" +
			"    - {<item>name: SPRING_KAFKA_CONSUMER_MAX_POLL_RECORDS, <item>value: '500'}<end>\n<line>", "    - name: %s\n      value: '%s'", "%s: '%s', ", "#",
	},
	{
		"kafka-python", "compose.yaml", "services:\n  app:\n    environment: [<item>KAFKA_GROUP_ID=g, <item>KAFKA_MAX_POLL_RECORDS=500]<end>\n<line>",
		"    %s: '%s'", "'%s=%s', ", "#",
	},
	{
		"java", "map.yaml", "kind: ConfigMap\ndata:\n  a.properties: |\n<line>    group.id=g\n    max.poll.records=500\n<line>", "    %s=%s", "", "    #",
	},
	{
		"connect", "sink.json", "{\n<line>" + `"config": {<item>"connector.class": "C", "topics": "t", <item>"consumer.override.max.poll.records": <within>"500"}` +
			"<end>\n}", `"%s": "%s",`, `"%s": "%s", `, "//",
	},
	{"librdkafka", "a.toml", "<line>kafka = { <item>group_id = 'g', <item>max_poll_interval_ms = 50000 }<end>\n<line>", "%s = '%s'", "%s = '%s', ", "#"},
	{
		"alpakka", "application.conf", "<line>akka.kafka.consumer.kafka-clients { <item>group.id = g, <item>max.poll.records = 500 }<end>\n<line>",
		`%s = "%s"`, `%s = "%s", `, "#",
	},
	{
		"logstash", "in.conf", "input {\n  kafka {<end>\n<line>    <item>group_id => 'g' <item>max_poll_records => '500'<end>\n<line>  }\n}\n",
		"    %s => '%s'", "%s => '%s' ", "#",
	},
	{
		"java", "A.java", "class A { void f() {\n<line>  p.put(\"group.id\", \"g\");<end>\n  <item>p.put(\"max.poll.records\", <within>500);<end>\n<line>}}\n",
		`  p.put("%s", "%s");`, `p.put("%s", "%s"); `, "//",
	},
	{
		"spring", "B.java", "import org.springframework.kafka.annotation.*;\nclass B {\n<line>" +
			`@KafkaListener(topics = "t", groupId = "g", properties = {<item>"max.poll.records=500"<within>})` + "<end>\n<line>void on() {}}\n",
		`String %s = "%s";`, `"%s=%s", `, "//",
	},
	{
		"java", "A.kt", "val c = mapOf(\n<line>  \"group.id\" to \"g\", <item>\"max.poll.records\" to <within>500,<end>\n<line>)\n",
		`  "%s" to "%s",`, `"%s" to "%s", `, "//",
	},
	{
		"java", "A.scala", "val c = Map(\n<line>  \"group.id\" -> \"g\", <item>\"max.poll.records\" -> \"500\",<end>\n<line>)\n",
		`  "%s" -> """%s""",`, `"%s" -> "%s", `, "//",
	},
	{
		"kafka-python", "a.py", "from kafka import *\n<line>c = KafkaConsumer(<item>group_id='g', <item>max_poll_records=500)<end>\n<line>",
		"%s = '''\n%s\n'''", "%s='%s', ", "#",
	},
	{"kafkajs", "a.js", "<line>k.consumer({ <item>groupId: 'g', <item>sessionTimeout: <within>30000 })<end>\n<line>", "%s = <p>\n%s\n</p>", "%s: `%s`, ", "//"},
	{"kafkajs", "a.ts", "<line>k.consumer({ <item>groupId: 'g' })<end>\n<line>", "const %s = '%s'", "%s: '%s', ", "//"},
	{
		"franz-go", "a.go", "import \"time\"\n<line>var o = f(<item>kgo.ConsumerGroup(\"g\"), <item>kgo.RebalanceTimeout(<within>time.Minute))<end>\n<line>",
		"var %s = `%s`", `%s("%s"), `, "//",
	},
	{
		"librdkafka", "A.cs", "<line>var c = new ConsumerConfig { <item>GroupId = \"g\", <item>MaxPollIntervalMs = 50000 };<end>\n<line>",
		`var %s = @"%s";`, `%s = "%s", `, "//",
	},
	{
		"librdkafka", "a.rs", "fn f() {\n<line>ClientConfig::new()<item>.set(\"group.id\", \"g\")<item>.set(\"max.poll.interval.ms\", \"50000\");<end>\n<line>}\n",
		`let %s = r#"%s"#;`, `.set("%s", "%s")`, "//",
	},
	{
		"librdkafka", "a.rb", "<line>c = { <item>'group.id': 'g', <item>'max.poll.interval.ms': 50000 }<end>\n<line>",
		"%s = <<~END\n%s\nEND", "%s: %%q(%s), ", "#",
	},
}

var (
	// anyKey includes those that end as Kafka's do.
	anyKey = rapid.OneOf(rapid.StringMatching(`x[a-z]{1,9}`), rapid.StringMatching(`x[a-z]{1,4}_(timeout|interval|group|topic|threads|strategy)`))
	// A marker has the look of a word, a PIN or a token, so that nothing gives it away as a secret.
	anyMarker = rapid.StringMatching(`(zq[a-z]{4}|7391[0-9]{2}zq|zq[A-Za-z0-9]{12})`)
	// carriers are the texts in which a marker stands.
	carriers = []string{"%s", "the word is %s", "jdbc:sqlserver://db;pw=%s", "https://a.example/c?sv=1&sig=%s", "https://%s@o1.example/2", "x$%s"}
)

// plant fills some of a template's places with a secret.
func (c template) plant(t *rapid.T, marker string) string {
	var text strings.Builder
	for i, part := range strings.Split(c.text, "<") {
		if place, rest, _ := strings.Cut(part, ">"); i > 0 {
			key := anyKey.Draw(t, "key")
			key, secret := fmt.Sprint(key[:1], i, key[1:]), fmt.Sprintf(rapid.SampledFrom(carriers).Draw(t, "carrier"), marker)
			forms := map[string][]string{
				"line": {fmt.Sprintf(c.line, key, secret) + "\n", c.comment + " " + secret + "\n"}, "item": {fmt.Sprintf(c.item, key, secret)},
				"end": {" " + c.comment + " " + secret}, "within": {"/* " + secret + " */"},
			}
			part = rapid.SampledFrom(append([]string{"", ""}, forms[place]...)).Draw(t, place) + rest
		}
		text.WriteString(part)
	}
	return text.String()
}

// shown gives the answers of tune and review in every form, and any error.
func shown(t *rapid.T, a *app.App, call app.Call, args app.TuneArgs) (*app.Tuning, string) {
	var all bytes.Buffer
	tuned, err := a.Tune(call, args)
	if fmt.Fprintln(&all, err); err == nil {
		all.Write(mustJSON(tuned))
		err = terminal.New(&all).Show(tuned)
	} else {
		tuned, err = &app.Tuning{}, nil
	}
	reviewed, reviewErr := a.Review(call, app.ReviewArgs{MsPerRecord: args.MsPerRecord})
	if err := errors.Join(err, reviewErr); err != nil {
		t.Fatal(err)
	}
	all.Write(mustJSON(reviewed))
	if err := errors.Join(terminal.New(&all).Show(reviewed), sarif.Write(&all, reviewed, "")); err != nil {
		t.Fatal(err)
	}
	return tuned, all.String()
}

func TestNoAnswerQuotesAnUnknownKeyOrAComment(t *testing.T) {
	for _, c := range templates {
		t.Run(c.client+" "+c.file, func(t *testing.T) {
			t.Parallel()
			p, call := newProject(t), app.Call{Context: t.Context()}
			a := app.New(Config{Workspace: workspace.Roots{p.dir}})
			args := app.TuneArgs{ConfigPath: c.file, Client: app.ClientID(c.client), MsPerRecord: 40_000, CommitsInCode: true}
			if c.client == "spring" && configfile.IsCode(c.file) {
				p.write(t, "application.properties", "spring.kafka.bootstrap-servers=kafka:9092\n")
			}

			p.write(t, c.file, strings.NewReplacer("<line>", "", "<item>", "", "<end>", "", "<within>", "").Replace(c.text))
			ordinary, err := a.Tune(call, args)
			if ok(t, err); ordinary.Diff == "" || ordinary.Diff != ordinary.Patch {
				t.Fatalf("with no secret it must get a diff: %s", mustJSON(ordinary))
			}
			gitApply(t, p.dir, ordinary.Diff)

			planted := ""
			rapid.Check(t, func(r *rapid.T) {
				marker := anyMarker.Draw(r, "marker")
				text := c.plant(r, marker)
				p.write(t, c.file, text)
				tuned, answers := shown(r, a, call, args)
				if strings.Contains(strings.ToLower(answers), strings.ToLower(marker)) {
					r.Fatalf("%s\nleaks from\n%s", answers, text)
				}
				if tuned.Patch != "" && (tuned.Diff == "") == (tuned.Edits == nil) {
					r.Fatalf("a change must be given as a diff or else as edits: %s", answers)
				}
				if tuned.Patch != "" && strings.Contains(text, marker) {
					planted = text
				}
			})
			if planted == "" {
				t.Fatal("no file with a secret got a change")
			}
			p.write(t, c.file, planted)
			tuned, err := a.Tune(call, args)
			ok(t, err)
			gitApply(t, p.dir, tuned.Patch)
			if again, err := a.Tune(call, args); err != nil || again.Patch != "" {
				t.Errorf("the saved patch must make every change: %v, %+v", err, again)
			}
		})
	}
}

func gitApply(t *testing.T, dir, diff string) {
	t.Helper()
	git := exec.Command("git", "-c", "core.autocrlf=false", "apply", "--unidiff-zero")
	git.Dir, git.Stdin = dir, strings.NewReader(diff)
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, diff)
	}
}

func TestOnePrivateLineTurnsTheWholeDiffIntoEdits(t *testing.T) {
	p := newProject(t)
	const file = "consumer.py"
	p.write(t, file, "from confluent_kafka import Consumer\nc = Consumer({\n    'group.id': 'g',\n    'max.poll.records': 5,\n"+
		"    'max.poll.interval.ms': 60_000,  # canary-1\n})\n")
	want := []configfile.Edit{
		{File: file, Line: 5, Action: "set", Key: "max.poll.interval.ms", Old: "60_000", New: "80000"},
		{File: file, Line: 3, Action: "add", Key: "enable.auto.commit", New: "False"},
		{File: file, Line: 4, Action: "remove", Key: "max.poll.records", Old: "5"},
	}
	r := p.tune(t, arguments{"config_path": file, "processing_ms_per_record": 40_000, "commits_in_code": true})
	if r.Diff != "" || !slices.Equal(r.Edits, want) {
		t.Errorf("got %+v", r.Changes)
	}
}
