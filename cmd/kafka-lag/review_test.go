package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"kafkalag/internal/app"
	"kafkalag/internal/render/sarif"
	"kafkalag/internal/service/workspace"
)

const reviewed = `
-- .gitignore --
/local/
-- local/consumer.properties --
group.id=local
heartbeat.interval.ms=50000
-- sound/application.properties --
spring.kafka.consumer.group-id=sound
# kafka-lag:ignore poll-interval-risk
spring.kafka.consumer.max-poll-records=90000
-- warned/application.properties --
spring.kafka.consumer.group-id=warned
spring.kafka.consumer.session-timeout=9s
spring.kafka.listener.concurrency=8
-- warned/broken.yml --
kafka: "
-- static/application.properties --
spring.kafka.consumer.properties.group.instance.id=one
-- static/deployment.yaml --
kind: Deployment
spec:
  replicas: 3
-- static/Listener.java --
import org.springframework.kafka.annotation.KafkaListener;
class Listener { @KafkaListener(topics = "t", groupId = "static") void on(String s) {} }
`

func TestReviewFindsFaultsAndGivesTheirExitCode(t *testing.T) {
	dir := t.TempDir()
	files, _ := txtar.FS(txtar.Parse([]byte(reviewed)))
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	a := app.New(app.Config{Workspace: workspace.Roots{dir}})
	for path, want := range map[string]struct {
		exit   error
		found  []string
		unread int
	}{
		"sound":  {},
		"warned": {exitWarning, []string{"idle-members:3", "unread-key:2"}, 1},
		".":      {exitCritical, []string{"duplicate-instance-id:1", "idle-members:3", "unread-key:2", "poll-loop:2"}, 1},
	} {
		r, err := a.Review(app.Call{Context: t.Context()}, app.ReviewArgs{Paths: []string{path}, Partitions: 6})
		if err != nil {
			t.Fatal(err)
		}
		var found []string
		for _, f := range r.Findings {
			found = append(found, fmt.Sprint(f.Code, ":", f.Locations[0].Line))
		}
		if !slices.Equal(found, want.found) || fmt.Sprint(exitFor(r)) != fmt.Sprint(want.exit) || len(r.Unread) != want.unread {
			t.Errorf("%s: got %v, %v and %v unread", path, found, exitFor(r), r.Unread)
		}
		var log strings.Builder
		if err := sarif.Write(&log, r, "test"); err != nil || !json.Valid([]byte(log.String())) || strings.Contains(log.String(), `"ruleId": "unread-key"`) != (want.exit != nil) {
			t.Errorf("%s: %v in %s", path, err, &log)
		}
	}
}

func TestAReviewThatCannotReadAConsumersConfigDoesNotPass(t *testing.T) {
	const (
		sound    = "-- sound/consumer.properties --\ngroup.id=sound\n"
		listener = "-- billing/pom.xml --\n-- billing/src/main/java/Listener.java --\n" +
			"import org.springframework.kafka.annotation.KafkaListener;\n" +
			"class Listener { @KafkaListener(topics = \"t\", groupId = \"billing\") void on(String s) {} }\n"
		resources = "-- billing/src/main/resources/"
		spring    = "spring:\n  kafka:\n    consumer:\n      group-id: \"billing\n"
	)
	padding := strings.Repeat("# a comment\n", workspace.MaxFileSize/10)
	for name, c := range map[string]struct {
		files, path string
		incomplete  bool
	}{
		"the only consumer's YAML":   {"-- application.yml --\n" + spring, ".", true},
		"one of two consumers":       {sound + "-- b/appsettings.json --\n{\"Kafka\": {\"GroupId\": \"b\"", ".", true},
		"a file that is not text":    {"-- c.properties --\ngroup.id=b\x00\n", ".", true},
		"a file over the limit":      {"-- c.properties --\ngroup.id=b\n" + padding, ".", true},
		"settings past the limit":    {"-- consumer.properties --\n" + padding + "group.id=b\n", ".", true},
		"braces in a comment":        {"-- application.yml --\n# {{ owner }}\n" + spring, ".", true},
		"a listener's profile":       {listener + resources + "application-prod.yml --\nserver: \"\n", ".", true},
		"a listener's deployment":    {listener + "-- k8s/app.yaml --\nkind: Deployment\nname: billing\nreplicas: \"3\n", ".", true},
		"the config of a named file": {listener + resources + "application.yml --\n" + spring, "billing/src/main/java/Listener.java", true},

		"another service's file":     {sound + listener + resources + "application.yml --\n" + spring, "sound", false},
		"a service with no consumer": {sound + "-- web/application.yml --\nserver: \"\n", ".", false},
		"a producer":                 {sound + "-- web/application.yml --\nspring.kafka.producer.acks: \"all\n", ".", false},
		"another deployment":         {listener + "-- k8s/db.yaml --\nkind: StatefulSet\nreplicas: \"3\n", ".", false},
		"a dashboard":                {sound + "-- sound/lag.json --\n{\"expr\": \"kafka_consumergroup_lag\"", ".", false},
		"a large data file":          {sound + "-- sound/users.yml --\ngroup_id: 7\n" + padding, ".", false},
		"a Helm template":            {sound + "-- chart/templates/app.yaml --\n{{- if .Values.on }}\n" + spring, ".", false},
		"a file that says so":        {sound + "-- b/app.yml --\n# kafka-lag:ignore unread-file\n" + spring, ".", false},
	} {
		dir := t.TempDir()
		files, err := txtar.FS(txtar.Parse([]byte(c.files)))
		noError(t, err)
		noError(t, os.CopyFS(dir, files))
		a := app.New(app.Config{Workspace: workspace.Roots{dir}})
		r, err := a.Review(app.Call{Context: t.Context()}, app.ReviewArgs{Paths: []string{c.path}})
		noError(t, err)
		var log strings.Builder
		noError(t, sarif.Write(&log, r, "test"))
		for sign, isShown := range map[string]bool{
			"exit code 3": errors.Is(exitFor(r), exitFailure), "any exit code": exitFor(r) != nil,
			"summary": strings.HasPrefix(r.Summary, "The review is incomplete"), "skipped": len(r.Skipped) > 0,
			"SARIF": strings.Contains(log.String(), `"executionSuccessful": false`),
		} {
			if isShown != c.incomplete {
				t.Errorf("%s: %s is wrong in %+v", name, sign, r)
			}
		}
	}
}
