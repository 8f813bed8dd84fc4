//go:build kafka

package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"kafkalag/diagnose"
	"kafkalag/internal/monitoring"
	"kafkalag/internal/text/quote"
)

// oddIDs are group ids that Kafka accepts, and that mean something in one of the languages that they are placed in.
var oddIDs = []string{
	`a"} or vector(1) or up{x="`, `back\slash\`, `it's: #1, [a]`, `{{ $labels.topic }}{{{`, `{{ .Nope`, "$datasource ${x:raw} [[y]] $1",
	"two\nlines\t\x1b[2J\u202e", "`echo x` $(echo y); *", "-rf", "true", " padded ", "注文.*", "%s%!", "&a *b !c",
	strings.Repeat(`"$\`, 85),
}

// dashboardQueries gives the queries as Grafana sends them.
func dashboardQueries(t *testing.T, dashboard string) []string {
	t.Helper()
	var d struct {
		Templating struct {
			List []struct {
				Name, Type, Query string
				Current           struct{ Value string }
			}
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	ok(t, json.Unmarshal([]byte(dashboard), &d))
	var group *strings.Replacer
	for _, variable := range d.Templating.List {
		if variable.Name == "group" && variable.Type == "constant" {
			group = strings.NewReplacer("${group:raw}", variable.Query)
		} else if variable.Name == "group" {
			group = strings.NewReplacer("${group}", variable.Current.Value)
		}
	}
	var queries []string
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			query := group.Replace(target.Expr)
			if regexp.MustCompile(`\$[^1]|\[\[`).MatchString(query) {
				t.Fatalf("Grafana would find a variable in %s", query)
			}
			queries = append(queries, query)
		}
	}
	return queries
}

func TestOddIDsStayTextInRulesAndDashboards(t *testing.T) {
	t.Parallel()
	for i, id := range oddIDs {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			exporter := []string{"kafka-exporter", "kminion", "kafka-lag-exporter", "klag"}[i%4]
			gone := snapshot{group: id, parts: []partition{{topic: "t", read: true, end: 7}}}
			other := snapshot{group: "x" + id, members: 1, parts: []partition{{topic: "t", read: true, end: 7, committed: 2, owner: "a"}}}
			input := slices.Concat(
				inputSeries(slices.Repeat([]map[string]string{gone.published(exporter)}, 12)),
				inputSeries(slices.Repeat([]map[string]string{other.published(exporter)}, 12)))
			labels := object{"severity": "critical", "kafka_group": quote.Text(id)}
			if exporter == "kafka-lag-exporter" {
				labels["cluster_name"] = "main"
			}
			command := "kafka-lag diagnose " + quote.Shell(quote.Text(id))
			if id[0] == '-' {
				command = "kafka-lag diagnose -- " + id
			}
			lag := dashboardQueries(t, lastFile(monitoring.Request{Kind: "dashboard", Exporter: exporter, Group: id}))[0]
			promtoolTest(t, lastFile(monitoring.Request{Exporter: exporter, Group: id}), object{
				"interval": scrapeInterval.String(), "input_series": input,
				"alert_rule_test": []object{{"alertname": "KafkaNoMembers", "eval_time": "5m", "exp_alerts": []object{{
					"exp_labels": labels, "exp_annotations": object{"summary": "The group has no members", "command": command},
				}}}},
				"promql_expr_test": []object{{"expr": "sum(" + lag + ")", "eval_time": "5m", "exp_samples": []object{{"labels": "{}", "value": 7}}}},
			})
			dir := t.TempDir()
			run(t, dir, "promtool", "check", "rules", write(t, dir, "jmx.yml", lastFile(monitoring.Request{Kind: "jmx", Group: id})))
			if word := run(t, dir, "sh", "-c", "printf %s "+command[strings.LastIndex(command, quote.Shell(quote.Text(id))):]); word != quote.Text(id) {
				t.Errorf("a shell reads %q", word)
			}
		})
	}
}

func TestAmtoolAcceptsTheRouteAndSendsEachAlertToItsPeople(t *testing.T) {
	t.Parallel()
	for _, id := range append([]string{"orders"}, oddIDs...) {
		dir := t.TempDir()
		file := write(t, dir, "alertmanager.yml", lastFile(monitoring.Request{Kind: "alertmanager", Group: id}))
		run(t, dir, "amtool", "check-config", file)
		for _, c := range [][4]string{
			{id, "KafkaLagGrowing", "critical", "REPLACE-sink-owner,REPLACE-streaming-on-call"},
			{id, "KafkaNoMembers", "critical", "REPLACE-streaming-on-call"},
			{id, "KafkaDeadLettersGrowing", "warning", "REPLACE-sink-owner,REPLACE-streaming-tickets"},
			{id, "KafkaFewerMembers", "warning", "REPLACE-streaming-tickets"},
			{"x" + id, "KafkaNoMembers", "critical", "REPLACE-default"},
		} {
			run(t, dir, "amtool", "config", "routes", "test", "--config.file="+file, "--verify.receivers="+c[3],
				"kafka_group="+strconv.Quote(quote.Text(c[0])), "alertname="+c[1], "severity="+c[2])
		}
	}
}

func readYAML(t *testing.T, text []byte, into any) {
	t.Helper()
	var generic any
	ok(t, yaml.Unmarshal(text, &generic))
	asJSON, err := json.Marshal(generic)
	ok(t, err)
	ok(t, json.Unmarshal(asJSON, into))
}

// forbidUnknown makes a schema refuse the fields that Kubernetes would silently drop.
func forbidUnknown(schema object) {
	properties, _ := schema["properties"].(object)
	if len(properties) > 0 {
		schema["additionalProperties"] = false
	}
	for _, property := range properties {
		forbidUnknown(property.(object))
	}
	if items, found := schema["items"].(object); found {
		forbidUnknown(items)
	}
}

func TestScaledObjectIsValidForKEDA(t *testing.T) {
	t.Parallel()
	var module struct{ Dir string }
	download := run(t, t.TempDir(), "go", "mod", "download", "-json", "github.com/kedacore/keda/v2@v2.20.2") // outside this module
	_, fields, _ := strings.Cut(download, "{")                                                               // after any report of progress
	ok(t, json.Unmarshal([]byte("{"+fields), &module))
	read := func(path string, into any) {
		text, err := os.ReadFile(filepath.Join(module.Dir, path))
		ok(t, err)
		readYAML(t, text, into)
	}
	var crd struct {
		Spec struct {
			Group    string
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema object }
			}
		}
	}
	read("config/crd/bases/keda.sh_scaledobjects.yaml", &crd)
	version, compiler := crd.Spec.Versions[0], jsonschema.NewCompiler()
	forbidUnknown(version.Schema.OpenAPIV3Schema)
	ok(t, compiler.AddResource("crd", version.Schema.OpenAPIV3Schema))
	schema, err := compiler.Compile("crd")
	ok(t, err)
	// The CRD takes any metadata for a trigger. The names are in the schema of the scalers.
	var scalers struct {
		Scalers []struct {
			Type       string
			Parameters []struct{ Name string }
		}
	}
	read("schema/generated/scalers-schema.json", &scalers)
	known := map[string]bool{}
	for _, scaler := range scalers.Scalers {
		for _, parameter := range scaler.Parameters {
			known[scaler.Type+" "+parameter.Name] = true
		}
	}

	var requests []monitoring.Request
	for _, id := range oddIDs {
		requests = append(requests, monitoring.Request{Kind: "keda", Group: id})
	}
	for _, name := range []string{"too-few-consumers", "commits-once-a-minute", "listeners-of-one-service", "a-record-every-few-minutes"} {
		live := recorded(t, name)
		requests = append(requests, monitoring.Request{Kind: "keda", Group: live.Group.ID, Live: diagnose.Diagnose(live)})
	}
	for _, r := range requests {
		file := []byte(lastFile(r))
		var generic object
		readYAML(t, file, &generic)
		ok(t, schema.Validate(generic))
		var scaled struct {
			APIVersion string
			Metadata   struct{ Name string }
			Spec       struct {
				MinReplicaCount, MaxReplicaCount int
				Triggers                         []struct {
					Type     string
					Metadata map[string]string
				}
			}
		}
		readYAML(t, file, &scaled)
		trigger := scaled.Spec.Triggers[0]
		if scaled.APIVersion != crd.Spec.Group+"/"+version.Name || trigger.Metadata["consumerGroup"] != r.Group || scaled.Spec.MinReplicaCount > scaled.Spec.MaxReplicaCount ||
			!regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,52}[a-z0-9])?$`).MatchString(scaled.Metadata.Name) {
			t.Errorf("for %q:\n%s", r.Group, file)
		}
		for name := range trigger.Metadata {
			if !known[trigger.Type+" "+name] {
				t.Errorf("the %s scaler has no parameter %s", trigger.Type, name)
			}
		}
		generic["spec"].(object)["maxReplicas"] = 3
		if schema.Validate(generic) == nil {
			t.Fatal("the schema lets a misspelt field through")
		}
	}
}
