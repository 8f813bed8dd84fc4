package monitoring

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
	"golang.org/x/tools/txtar"

	"kafkalag/diagnose"
	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/golden"
	"kafkalag/internal/testkit/recording"
)

var kinds = []string{"alerts", "dashboard", "alertmanager", "jmx", "keda"}

const recordings = "../../diagnose/testdata/quick"

func load(t *testing.T, name string) recording.Recording {
	t.Helper()
	r, err := recording.Load(filepath.Join(recordings, name+".json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// The golden file is what a person reviews, so that a change to it shows. The real programs read these files in e2e/monitoring.
func TestFilesForANewGroup(t *testing.T) {
	var archive txtar.Archive
	for _, kind := range kinds {
		plan := Write(Request{Kind: kind, Group: "order_processing_group"})
		archive.Comment = fmt.Appendf(archive.Comment, "%s\n\n", strings.Join(slices.Concat([]string{plan.Summary}, plan.Assumed, plan.Warnings), "\n"))
		for _, file := range plan.Files {
			archive.Files = append(archive.Files, txtar.File{Name: file.Name, Data: []byte(file.Content)})
		}
	}
	golden.File(t, "testdata/new-group.txtar", string(txtar.Format(&archive)))
}

func TestFilesFitTheGroup(t *testing.T) {
	for _, c := range []struct {
		recording, kind, exporter string
		has, lacks                []string
	}{
		// Each record takes 20 ms, and six partitions take 180 a second.
		{"too-few-consumers", "keda", "", []string{"minReplicaCount: 5 ", "maxReplicaCount: 6 ", "lagThreshold: '2", "measured on a member with a backlog"}, []string{"will not fix"}},
		{"slow-after-a-deploy", "keda", "", []string{"maxReplicaCount: 2 ", "the partitions allow only 2."}, nil},
		{"shared-sink-saturated", "keda", "", []string{"minReplicaCount: 1 "}, nil},
		{"a-record-every-few-minutes", "keda", "", []string{"lagThreshold: '500'"}, nil},
		{"flink-style", "keda", "", []string{"do not share its work"}, nil},
		{"too-few-consumers", "alerts", "", []string{"trends use intervals of 1m", "1% of input at 1", "of a retention of 7 days", "for: 3m"}, nil},
		{"too-few-consumers", "alerts", "klag", []string{"trends use intervals of 3m", "Dead letters that no group reads"}, nil},
		{"commits-once-a-minute", "alerts", "", []string{"trends use intervals of 3m", "for: 9m"}, nil},
		{"too-few-consumers", "alerts", "burrow", []string{"does not count members", "does not publish log start"}, []string{"KafkaNoMembers", "NearRetention"}},
		{"storm-under-kip848", "alerts", "", []string{"classic groups only"}, []string{"KafkaNoMembers"}},
		{"flink-style", "alerts", "kminion", []string{"never has members"}, []string{"KafkaNoMembers"}},
		{"storm-of-librdkafka", "jmx", "", []string{"librdkafka, which has no JMX"}, []string{"max.poll.interval.ms is 300000"}},
	} {
		text := fmt.Sprint(Write(Request{Kind: c.kind, Exporter: c.exporter, Live: diagnose.Diagnose(load(t, c.recording+".full").Observation)}))
		for _, phrase := range slices.Concat(c.has, c.lacks) {
			if wanted := slices.Contains(c.has, phrase); strings.Contains(text, phrase) != wanted {
				t.Errorf("%s of %s: having %q should be %v:\n%s", c.kind, c.recording, phrase, wanted, text)
			}
		}
	}
}

func TestScalingIsWarnedAgainstWhereItIsNoCure(t *testing.T) {
	paths, _ := filepath.Glob(recordings + "/*.full.json.gz")
	if len(paths) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		r := load(t, strings.TrimSuffix(filepath.Base(path), ".json.gz"))
		plan, cause := Write(Request{Kind: "keda", Live: diagnose.Diagnose(r.Observation)}), r.Truth.Cause
		if cause == "retention-risk" || cause == "data-expired" { // these have a cause of their own
			continue
		}
		if warned := strings.Contains(plan.Summary, "will not fix"); warned != (cause != "" && cause != "too-few-consumers") || warned && !strings.Contains(plan.Warnings[0], cause) {
			t.Errorf("%s: %s %s", path, plan.Summary, plan.Warnings)
		}
	}
}

func TestAGroupWithALongIDAndManyTopicsGetsSmallFiles(t *testing.T) {
	for _, stale := range []int{0, 1, 3, 200} {
		o := load(t, "old-commits-on-another-topic.full").Observation
		o.Group.ID = strings.Repeat("g", 255)
		for i := range 500 {
			p := o.Partitions[0]
			if p.Topic = fmt.Sprint("company.department.events.v", i); i >= stale {
				o.Group.Members[0].Topics = append(o.Group.Members[0].Topics, p.Topic)
			}
			o.Partitions = append(o.Partitions, p)
		}
		for _, kind := range kinds {
			for _, e := range exporters.All {
				plan := Write(Request{Kind: kind, Exporter: e.ID, Live: diagnose.Diagnose(o)})
				var text strings.Builder
				encoder := json.NewEncoder(&text)
				if encoder.SetEscapeHTML(false); encoder.Encode(plan) != nil || text.Len() > 7900 {
					t.Errorf("%s for %s with %d stale topics takes %d bytes", kind, e.ID, stale, text.Len())
				}
				for _, file := range plan.Files {
					if err := yaml.Unmarshal([]byte(file.Content), new(any)); err != nil {
						t.Errorf("%s: %v", file.Name, err)
					}
				}
			}
		}
	}
}

func TestADeadLetterTopicOfAnotherNameIsWatched(t *testing.T) {
	for topic, want := range map[string]string{"a.b-dlq": `topic=~"a\\.b-dlq"`, "error.orders.a": `topic=~"error\\.orders\\.a"`} {
		o := load(t, "too-few-consumers.full").Observation
		o.DeadLetters = []observation.Partition{{PartitionID: observation.PartitionID{Topic: topic}}}
		if rules := Write(Request{Live: diagnose.Diagnose(o)}).Files[0].Content; !strings.Contains(rules, want) {
			t.Error(rules)
		}
	}
}

func TestTheDashboardOffersEveryGroupUnlessItFitsOnlyOne(t *testing.T) {
	for group, want := range map[string]string{
		"orders": `"current":{"text":"orders","value":"orders"}`, `or"ders`: `"query":"or\\\"ders","type":"constant"`,
	} {
		plan := Write(Request{Kind: "dashboard", Group: group})
		file := plan.Files[0].Content
		if !strings.Contains(file, want) || strings.Contains(file, `consumergroup=\"or`) ||
			(len(plan.Unsupported) == 0) != (group == "orders") {
			t.Errorf("%s: %v\n%s", group, plan.Unsupported, file)
		}
	}
}

func TestTheDashboardKeepsClustersApart(t *testing.T) {
	for _, e := range exporters.All {
		file := Write(Request{Kind: "dashboard", Exporter: e.ID, Group: "orders"}).Files[0].Content
		if strings.Count(file, `"legendFormat":"{{`+e.Cluster+"}} ") != strings.Count(file, `"expr"`) || !strings.Contains(file, "topk by("+e.Cluster+")") {
			t.Error(file)
		}
	}
}

func TestStepsDownAreRarerThanTheTurnsOfAStorm(t *testing.T) {
	o := load(t, "too-few-consumers.full").Observation
	for i := range o.Group.Members {
		o.Group.Members[i].RebalanceTimeout = 15 * time.Minute
	}
	if rules := Write(Request{Live: diagnose.Diagnose(o)}).Files[0].Content; !strings.Contains(rules, "[16m])) > 0") {
		t.Error(rules)
	}
	if scaled := Write(Request{Kind: "keda", Live: diagnose.Diagnose(o)}).Files[0].Content; !strings.Contains(scaled, "value: 25, periodSeconds: 1080}") {
		t.Error(scaled)
	}
}
