package tools

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"kafkalag/internal/app"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/connection"
)

func (p project) warnings(t *testing.T) (codes []string) {
	t.Helper()
	var r app.Review
	ok(t, json.Unmarshal([]byte(p.agent.Call(t, "review_consumer", arguments{}).Text), &r))
	if r.Consumers == 0 {
		t.Fatal(r.Summary)
	}
	for _, f := range r.Findings {
		if f.Severity != "info" {
			codes = append(codes, f.Code)
		}
	}
	return codes
}

func TestReviewTellsAFaultFromItsNearMiss(t *testing.T) {
	const (
		pom       = "<project><dependencies><dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-clients</artifactId><version>4.1.0</version></dependency></dependencies></project>"
		loop      = "import org.apache.kafka.clients.consumer.KafkaConsumer;\nclass Loop { void run(KafkaConsumer<String, String> consumer) { while (true) { consumer.poll(wait); VARIES } } }\n"
		connector = `{"name": "sink", "config": {"connector.class": "com.example.Sink", "topics": "orders", "errors.tolerance": "all"VARIES}}`
		wiring    = "class Wiring {\n@KafkaListener(topics = \"t\") void on() {}\n@Bean ConcurrentKafkaListenerContainerFactory<K, V> kafkaListenerContainerFactory() { VARIES }\n}\n"
		python    = "from confluent_kafka import Consumer\nc = Consumer({'group.id': 'g'VARIES})\nm = c.poll(1)\nc.store_offsets(m)\n"
	)
	for name, c := range map[string]struct {
		files               map[string]string
		faulty, sound, code string
	}{
		"two services, one group": {
			map[string]string{"a/pom.xml": pom, "a/consumer.properties": "group.id=billing\nmax.poll.records=100\n", "b/pom.xml": pom, "b/consumer.properties": "group.id=VARIES\nmax.poll.records=100\n"},
			"billing", "shipping", "shared-group-id",
		},
		"a producer with the group id in its file": {
			map[string]string{"a/pom.xml": pom, "a/consumer.properties": "group.id=billing\n", "b/pom.xml": pom, "b/kafka.properties": "group.id=billing\n", "b/Main.java": "import org.apache.kafka.clients.*;\nclass Main { KafkaProducer out; { VARIES } }"},
			"consumer.poll(wait);", "", "shared-group-id",
		},
		"nothing commits": {
			map[string]string{"pom.xml": pom, "consumer.properties": "group.id=g\nenable.auto.commit=false\n", "Loop.java": loop},
			"", "consumer.commitSync();", "commit-can-lose-records",
		},
		"a share consumer with a session timeout": {
			map[string]string{"pom.xml": pom, "consumer.properties": "group.id=g\nsession.timeout.ms=30000\n", "Loop.java": strings.NewReplacer("KafkaConsumer", "KafkaVARIESConsumer", "VARIES", "").Replace(loop)},
			"Share", "", "does-not-start",
		},
		"listener settings that the code reads": {
			map[string]string{"application.properties": "spring.kafka.listener.concurrency=2\n", "Wiring.java": wiring},
			"", "factory.setConcurrency(boot.getListener().getConcurrency());", "unread-key",
		},
		"a helper's commit settings": {
			map[string]string{"requirements.txt": "confluent-kafka", "main.py": "listen({'group.id': 'g'})\n", "helper.py": "BASE = {'bootstrap.servers': 'b'}\nVARIES\n"},
			"", "BASE.setdefault('enable.auto.commit', False)", "commit-can-lose-records",
		},
		"tolerance that discards": {map[string]string{"sink.json": connector}, "", `, "errors.deadletterqueue.topic.name": "dead"`, "commit-can-lose-records"},
		"offsets stored early":    {map[string]string{"consumer.py": python}, "", ", 'enable.auto.offset.store': False", "commit-can-lose-records"},
	} {
		t.Run(name, func(t *testing.T) {
			for varies, want := range map[string][]string{c.faulty: {c.code}, c.sound: nil} {
				p := newProject(t)
				for path, content := range c.files {
					p.write(t, path, strings.ReplaceAll(content, "VARIES", varies))
				}
				if got := p.warnings(t); !slices.Equal(got, want) {
					t.Errorf("with %q: got %v, want %v", varies, got, want)
				}
			}
		})
	}
}

func TestReviewTakesThePartitionsFromTheLiveGroup(t *testing.T) {
	fake, _ := fakeCluster(t, 2, "billing")
	p := newProject(t)
	p.write(t, "application.properties", "spring.kafka.consumer.group-id=billing\nspring.kafka.listener.concurrency=4\n")
	if got := p.warnings(t); len(got) > 0 {
		t.Errorf("with no cluster: %v", got)
	}
	p.agent = agentFor(t, Config{Workspace: workspace.Roots{p.dir}, Cluster: connection.Settings{BootstrapServers: fake.ListenAddrs()[0]}})
	if got := p.warnings(t); !slices.Equal(got, []string{"idle-members"}) {
		t.Errorf("four threads for two partitions: %v", got)
	}
}
