package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/tools/txtar"

	"kafkalag/internal/app"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
)

func (p project) writeAll(t *testing.T, files string) project {
	for _, file := range txtar.Parse([]byte(files)).Files {
		p.write(t, file.Name, string(file.Data))
	}
	return p
}

const twoOverlays = `
-- orders/pom.xml --
-- orders/src/main/resources/application.properties --
spring.kafka.consumer.group-id=orders
spring.kafka.consumer.heartbeat-interval=20s
-- k8s/base/kustomization.yaml --
resources: [orders.yaml]
-- k8s/base/orders.yaml --
kind: Deployment
metadata: {name: orders}
spec:
  template:
    spec:
      containers:
        - name: app
          env:
            - name: SPRING_KAFKA_CONSUMER_HEARTBEAT_INTERVAL
              value: 3s
-- k8s/overlays/staging/kustomization.yaml --
resources: [../../base]
-- k8s/overlays/prod/kustomization.yaml --
resources: [../../base]
patches:
  - target: {name: orders}
    patch: |-
      - op: replace
        path: /spec/template/spec/containers/0/env/0/value
        value: VARIES
`

func TestAnUnknownEnvironmentIsRefusedWithTheKnownOnes(t *testing.T) {
	p := newProject(t).writeAll(t, twoOverlays)
	if got := p.agent.Refusal(t, "tune_consumer", arguments{"group": "orders", "environment": "prd"}); !strings.Contains(got,
		`"prod" and "staging"`) {
		t.Error(got)
	}
}

func TestReviewWarnsOnlyOfWhatIsDeployed(t *testing.T) {
	const (
		late   = "group.id=orders\nheartbeat.interval.ms=20000\n"
		python = "-- requirements.txt --\nconfluent-kafka\n-- main.py --\nfrom confluent_kafka import Consumer\n" +
			"c = Consumer({'group.id': 'orders', 'enable.auto.commit': False})\nc.commit(c.poll(1))\n"
		variables = "KAFKA_GROUP_ID=orders\nKAFKA_HEARTBEAT_INTERVAL_MS=20000\n"
		scaled    = "-- consumer.properties --\ngroup.id=orders\n-- k8s.yaml --\nkind: Deployment\nmetadata: {name: orders}\n---\nkind: ScaledObject\n" +
			"spec:\n  scaleTargetRef: {name: orders}\n  maxReplicaCount: 20\n  triggers: [{type: "
	)
	for name, c := range map[string]struct{ files, want string }{
		"overridden everywhere": {strings.Replace(twoOverlays, "VARIES", "4s", 1), ""},
		"late in one overlay":   {strings.Replace(twoOverlays, "VARIES", "30s", 1), "warning k8s/overlays/prod/kustomization.yaml:7"},
		"a service's file":      {"-- app/consumer.properties --\n" + late, "warning app/consumer.properties:2"},
		"an example":            {"-- examples/consumer.properties --\n" + late, "info examples/consumer.properties:2"},
		"local copies":          {python + "-- .env --\n" + variables + "-- local/.env.dev --\n" + variables, ""},
		"a Compose stack":       {"-- compose.yaml --\nservices:\n  app:\n    environment:\n      SPRING_KAFKA_CONSUMER_HEARTBEAT_INTERVAL: 20s\n", "info compose.yaml:4"},
		"KEDA's Kafka scaler":   {scaled + "kafka}]\n", ""},
		"another scaler":        {scaled + "cpu}]\n", "warning k8s.yaml:7"},
		"an instance id for tasks": {"-- sink.properties --\nconnector.class=C\ntasks.max=2\nconsumer.override.group.instance.id=one\n",
			"critical sink.properties:3"},
		"an assignor that .NET lacks": {
			"-- appsettings.json --\n{\"Kafka\": {\"GroupId\": \"g\", \"BootstrapServers\": \"b\", \"EnableAutoCommit\": false,\n" +
				"\"PartitionAssignmentStrategy\": \"cooperative-sticky\"}}\n", "critical appsettings.json:2",
		},
	} {
		var r app.Review
		answer := newProject(t).writeAll(t, c.files).agent.Call(t, "review_consumer", arguments{"partitions": 6})
		ok(t, json.Unmarshal([]byte(answer.Text), &r))
		var got []string
		for _, f := range r.Findings {
			if f.Questions == nil {
				got = append(got, fmt.Sprintf("%s %s:%d", f.Severity, f.Locations[0].File, f.Locations[0].Line))
			}
		}
		if r.Consumers != 1 || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: want one consumer and %q, got %s", name, c.want, answer.Text)
		}
	}
}

func TestASpreadHidesOnlyAKeyThatSomeFileHas(t *testing.T) {
	const main = "-- main.py --\nfrom confluent_kafka import Consumer\nc = Consumer({\n  'group.id': 'g',\n  **shared(),\n})\n-- shared.py --\n"
	for shared, hasDiff := range map[string]bool{"KEYS = ['sasl.username']": true, "KEYS = ['max.poll.interval.ms']": false} {
		r := newProject(t).writeAll(t, main+shared).tune(t, arguments{"config_path": "main.py", "processing_ms_per_record": 200_000})
		if (r.Diff != "") != hasDiff {
			t.Errorf("%s: %+v", shared, r)
		}
	}
}

func TestAChartThatNeverEndsIsUnread(t *testing.T) {
	const chart = "-- consumer.properties --\ngroup.id=orders\n-- chart/Chart.yaml --\nname: orders\n-- chart/templates/deployment.yaml --\n"
	for _, text := range []string{
		`{{ define "a" }}{{ include "a" . }}{{ include "a" . }}{{ end }}{{ include "a" . }}`,
		`{{ range until 2000000000 }}{{ end }}`, `{{ repeat 2000000000 "x" }}`,
	} {
		r := newProject(t).writeAll(t, chart+text).tune(t, arguments{"group": "orders", "processing_ms_per_record": 2000})
		if r.Diff != "" || !strings.Contains(strings.Join(r.Warnings, ""), `"chart/templates/deployment.yaml" cannot be rendered`) {
			t.Errorf("%s: %+v", text, r)
		}
	}
}

func TestTheGroupChoosesTheEnvironment(t *testing.T) {
	const renamed = "-- k8s/overlays/staging/kustomization.yaml --\nresources: [../../base]\npatches:\n  - target: {name: orders}\n    patch: |-\n" +
		"      - op: add\n        path: /spec/template/spec/containers/0/env/-\n        value: {name: SPRING_KAFKA_CONSUMER_GROUP_ID, " +
		"value: trial}\n"
	p := newProject(t).writeAll(t, strings.Replace(twoOverlays, "VARIES", "30s", 1)+renamed)
	for group, want := range map[string]string{"orders": "prod", "trial": "staging"} {
		if r := p.tune(t, arguments{"group": group, "processing_ms_per_record": 1}); r.Environment != want {
			t.Errorf("%s runs in %s: %+v", group, want, r)
		}
	}
}

func TestTheLiveMembersChooseTheEnvironment(t *testing.T) {
	fake, _ := fakeCluster(t, 4, "billing")
	joined := make(chan struct{}, 1)
	member, err := kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { joined <- struct{}{} }))
	ok(t, err)
	defer member.Close()
	<-joined

	const manifest = "-- %s/app.yaml --\nkind: Deployment\nmetadata: {name: billing}\nspec:\n  replicas: %d\n"
	p := newProject(t).writeAll(t, "-- main.go --\nimport \"github.com/twmb/franz-go/pkg/kgo\"\nvar o = f(kgo.ConsumerGroup(\"billing\"))\n"+
		fmt.Sprintf(manifest, "prod", 2)+fmt.Sprintf(manifest, "staging", 1))
	p.agent = agentFor(t, Config{Workspace: workspace.Roots{p.dir}, Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}})
	args := arguments{"group": "billing", "processing_ms_per_record": 100, "target_records_per_second": 30}
	if r := p.tune(t, args); r.Environment != "staging" || !strings.Contains(r.Diff, "+++ b/staging/app.yaml") {
		t.Errorf("only staging has one member: %+v", r)
	}
	args["environment"] = "prod"
	if r := p.tune(t, args); !strings.HasPrefix(r.Summary, "The files are not what is deployed: they give 2 consumers") ||
		len(r.Settings) == 0 || strings.Contains(string(mustJSON(r)), `"purpose":"cure"`) {
		t.Errorf("production's files do not describe this group: %+v", r)
	}
}
