package main

import (
	"encoding/json"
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
