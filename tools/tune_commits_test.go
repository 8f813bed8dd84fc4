package tools

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"kafkalag/internal/app"
	"kafkalag/internal/service/review"
)

func TestAutoCommitStaysOnWhereNothingElseWouldCommit(t *testing.T) {
	pekko := func(code string) map[string]string {
		return map[string]string{
			"src/main/resources/application.conf": "pekko.kafka.consumer.kafka-clients {\n  group.id = g\n  enable.auto.commit = true\n}\n",
			"src/main/scala/Main.scala":           "import org.apache.pekko.kafka._\nobject Main {\n" + code + "\n}\n",
		}
	}
	smallrye := func(setting, annotation string) map[string]string {
		return map[string]string{
			"src/main/resources/application.properties": "mp.messaging.incoming.in.connector=smallrye-kafka\n" +
				"mp.messaging.incoming.in.enable.auto.commit=true\n" + setting + "\n",
			"src/main/java/In.java": "import org.eclipse.microprofile.reactive.messaging.*;\nclass In {\n@Incoming(\"in\") " + annotation + " void on(String s) {}\n}\n",
		}
	}
	const committing = "Consumer.committableSource(s, t).runWith(Committer.sink(c))"
	for name, c := range map[string]struct {
		files map[string]string
		// tune has the caller's word that the code commits, which review lacks.
		byReview, byTune bool
	}{
		"a committer":                {pekko(committing), true, true},
		"plainSource in a comment":   {pekko(committing + " // not plainSource"), true, true},
		"plainSource":                {pekko("Consumer.plainSource(s, t).run()"), false, false},
		"both kinds of source":       {pekko(committing + "\nConsumer.plainPartitionedSource(s, t)"), false, false},
		"a source and no committer":  {pekko("Consumer.committableSource(s, t).run()"), false, true},
		"a source in another module": {pekko("Shared.run()"), false, true},
		"the default strategy":       {smallrye("", ""), true, true},
		"throttled":                  {smallrye("mp.messaging.incoming.in.commit-strategy=throttled", ""), true, true},
		"ignore":                     {smallrye("mp.messaging.incoming.in.commit-strategy=ignore", ""), false, false},
		"ignore on the connector":    {smallrye("mp.messaging.connector.smallrye-kafka.commit-strategy=ignore", ""), false, false},
		"ignore in production":       {smallrye("%prod.mp.messaging.incoming.in.commit-strategy=ignore", ""), false, false},
		"a strategy from a variable": {smallrye("mp.messaging.incoming.in.commit-strategy=${STRATEGY}", ""), false, false},
		"no acknowledgment":          {smallrye("", "@Acknowledgment(Acknowledgment.Strategy.NONE)"), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			p, config := newProject(t), ""
			for path, content := range c.files {
				if p.write(t, path, content); strings.Contains(path, "resources") {
					config = path
				}
			}
			var r app.Review
			ok(t, json.Unmarshal([]byte(p.agent.Call(t, "review_consumer", arguments{}).Text), &r))
			i := slices.IndexFunc(r.Findings, func(f review.Finding) bool { return f.Code == "commit-can-lose-records" })
			if i < 0 || (r.Findings[i].Diff != "") != c.byReview || strings.Contains(r.Findings[i].Message, "Do not remove") == c.byReview {
				t.Errorf("review: %+v", r.Findings)
			}
			tuned := p.tune(t, arguments{"config_path": config, "commits_in_code": true})
			if strings.Contains(tuned.Summary, "enable.auto.commit=false") != c.byTune {
				t.Errorf("tune: %s", tuned.Summary)
			}
		})
	}
}
