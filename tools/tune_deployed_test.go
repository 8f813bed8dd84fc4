package tools

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	ordersService = "-- orders/go.mod --\nmodule orders\n-- orders/consumer.properties --\ngroup.id=orders\nmax.poll.records=100\n"
	ordersChart   = "-- chart/Chart.yaml --\nname: orders\n-- chart/values.yaml --\nreplicaCount: 1\n"
	ordersPods    = "kind: Deployment\nmetadata: {name: orders}\nspec:\n  replicas: {{ .Values.replicaCount }}\n"
)

// sixConsumers asks for a rate that needs so many.
func sixConsumers(file string) arguments {
	return arguments{"config_path": file, "processing_ms_per_record": 100, "target_records_per_second": 48, "partitions": 12}
}

func TestTuneScalesAHelmReleaseInTheOverlayThatPatchesIt(t *testing.T) {
	p := newProject(t).writeAll(t, ordersService+ordersChart+"-- chart/templates/pods.yaml --\n"+ordersPods+`
-- flux/base/kustomization.yaml --
resources: [release.yaml]
-- flux/base/release.yaml --
kind: HelmRelease
metadata: {name: orders}
spec:
  chart: {spec: {chart: chart}}
  values:
    replicaCount: 2
-- flux/overlays/staging/kustomization.yaml --
resources: [../../base]
-- flux/overlays/prod/kustomization.yaml --
resources: [../../base]
patches:
  - target: {kind: HelmRelease}
    patch: |
      - op: replace
        path: /spec/values
        value:
          replicaCount: 2
`)
	args := sixConsumers("orders/consumer.properties")
	if r := p.tune(t, args); !slices.Equal(r.Candidates, []string{"prod", "staging"}) {
		t.Errorf("%+v", r)
	}
	for environment, file := range map[string]string{"prod": "flux/overlays/prod/kustomization.yaml", "staging": "flux/base/release.yaml"} {
		args["environment"] = environment
		if r, _ := p.patch(t, args); !strings.Contains(r.Diff, "+++ b/"+file) || !strings.Contains(r.Diff, "replicaCount: 6") {
			t.Errorf("%s: %+v", environment, r)
		}
	}
}

func TestTuneRendersATemplateOfAnyName(t *testing.T) {
	for _, name := range []string{"pods.yaml ", "pods", "pods.txt", "pods.yaml.gotmpl"} {
		p := newProject(t).writeAll(t, ordersService+ordersChart+"-- chart/.helmignore --\n*.bak\n")
		p.write(t, "chart/templates/"+name, ordersPods)
		for _, ignored := range []string{"hpa.yaml.bak", ".hpa.yaml"} {
			p.write(t, "chart/templates/"+ignored,
				"kind: HorizontalPodAutoscaler\nspec:\n  scaleTargetRef: {name: {{ .Chart.Name }} }\n  maxReplicas: 2\n")
		}
		if r, _ := p.patch(t, sixConsumers("orders/consumer.properties")); !strings.Contains(r.Diff, "+replicaCount: 6") {
			t.Errorf("%q: %+v", name, r)
		}
	}
}

func TestTuneGivesADiffThatGitAppliesToANameThatEndsInASpace(t *testing.T) {
	p := newProject(t).writeAll(t, ordersService+ordersChart)
	p.write(t, "chart/templates/pods.yaml ", "kind: Deployment\nmetadata:\n  name: {{ .Chart.Name }}\nspec:\n  replicas: 2\n")
	r := p.tune(t, sixConsumers("orders/consumer.properties"))
	git := exec.CommandContext(t.Context(), "git", "apply", "--unidiff-zero")
	git.Dir, git.Stdin = p.dir, strings.NewReader(r.Diff)
	if out, err := git.CombinedOutput(); err != nil || !strings.Contains(r.Diff, "+  replicas: 6") {
		t.Errorf("%v: %s\n%+v", err, out, r)
	}
}

func TestTuneTakesNoDeadLetterQueueForAChannel(t *testing.T) {
	const file, channel = "src/main/resources/application.properties", "mp.messaging.incoming.orders."
	for _, nested := range []string{"dead-letter-queue.topic", "delayed-retry-topic.topics", "dead-letter-queue.value.deserializer"} {
		p := newProject(t)
		p.write(t, file, "quarkus.application.name=orders\n"+channel+"connector=smallrye-kafka\n"+channel+nested+"=failed\n")
		r, _ := p.patch(t, arguments{"config_path": file, "processing_ms_per_record": 200_000})
		if strings.Count(r.Diff, "max.poll.records") != 1 || !strings.Contains(r.Diff, "+"+channel+"max.poll.records") {
			t.Errorf("%s: %+v", nested, r)
		}
	}
}

const pythonConsumer = "-- orders/requirements.txt --\nconfluent-kafka\n-- orders/main.py --\nfrom confluent_kafka import Consumer\n"

func TestTuneSaysWhenAServiceHasToBeScaledByHand(t *testing.T) {
	const files = pythonConsumer + "c = Consumer({'group.id': 'orders'})\n-- compose.yaml --\nservices:\n  orders:\n    build: orders\n"
	r := newProject(t).writeAll(t, files).tune(t, sixConsumers("orders/main.py"))
	if !strings.Contains(r.Summary, "scaled by hand, to 6 consumers") || !strings.Contains(r.Summary, `The workload is "orders"`) ||
		strings.Contains(r.Summary, "no change") {
		t.Error(r.Summary)
	}
	r = newProject(t).writeAll(t, files+"    scale: 2\n").tune(t, sixConsumers("orders/main.py"))
	if strings.Contains(r.Summary, "by hand") || !strings.Contains(r.Diff, "scale: 6") {
		t.Errorf("%+v", r)
	}
}

func TestTuneTakesACandidateAsThePath(t *testing.T) {
	const files = pythonConsumer + "if secure:\n    conf = {\n        'group.id': first(),\n    }\n" +
		"else:\n    conf = {\n        'group.id': second(),\n    }\n"
	p, args := newProject(t).writeAll(t, files), arguments{"config_path": "orders/main.py", "processing_ms_per_record": 200_000}
	candidates := p.tune(t, args).Candidates
	if len(candidates) != 2 {
		t.Fatal(candidates)
	}
	for i, group := range []string{"first()", "second()"} {
		args["config_path"] = candidates[i]
		patched, err := applied(strings.SplitAfter(files, "main.py --\n")[1], p.tune(t, args).Diff)
		ok(t, err)
		if strings.Count(patched, "max.poll.interval.ms") != 1 || !strings.Contains(patched, group+",\n        'max.poll.interval.ms'") {
			t.Errorf("%s: %s", candidates[i], patched)
		}
	}
	p.writeAll(t, files+"def later(settings):\n    settings['max.poll.interval.ms'] = 1000\n")
	if r := p.tune(t, args); r.Diff != "" || !strings.Contains(strings.Join(r.Warnings, " "), "further settings") {
		t.Errorf("%+v", r)
	}
}

func TestTuneScalesTheWorkloadThatConsumes(t *testing.T) {
	workload := func(name, variable string) string {
		return "-- k8s/" + name + ".yaml --\nkind: Deployment\nmetadata: {name: " + name + "}\nspec:\n  replicas: 2\n  template:\n    spec:\n" +
			"      containers: [{name: app, image: shop, env: [{name: " + variable + ", value: x}]}]\n"
	}
	const service = "-- go.mod --\nmodule shop\n-- consumer.properties --\ngroup.id=billing\nmax.poll.records=100\n"
	for want, files := range map[string]string{
		"k8s/shop-jobs.yaml":  service + workload("shop-api", "PORT") + workload("shop-jobs", "KAFKA_BROKERS"),
		"k8s/background.yaml": service + workload("shop", "PORT") + workload("background", "KAFKA_BROKERS"),
		"k8s/orders.yaml":     ordersService + workload("orders-export", "KAFKA_BROKERS") + workload("orders", "PORT"),
	} {
		file := "consumer.properties"
		if strings.HasPrefix(files, ordersService) {
			file = "orders/" + file
		}
		r, _ := newProject(t).writeAll(t, files).patch(t, sixConsumers(file))
		if !strings.Contains(r.Diff, "+++ b/"+want) || strings.Count(r.Diff, "+  replicas") != 1 {
			t.Errorf("%s: %+v", want, r)
		}
	}
}

func TestReviewCallsNoKeyOfALibraryUnread(t *testing.T) {
	const library = `
-- shared/pom.xml --
<dependency><artifactId>spring-kafka</artifactId></dependency>
-- shared/src/main/resources/application.properties --
spring.kafka.consumer.group-id=orders
spring.kafka.consumer.max-poll-records=100
-- shared/src/main/java/Config.java --
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
class Config {
    @Bean
    public ConsumerFactory<String, String> consumerFactory() {
        Map<String, Object> props = new HashMap<>();
        props.put(ConsumerConfig.GROUP_ID_CONFIG, "orders");
        return new DefaultKafkaConsumerFactory<>(props);
    }
}
`
	for user, isUnread := range map[string]bool{"": true, "-- orders/pom.xml --\n<artifactId>shared</artifactId>\n": false} {
		if got := newProject(t).writeAll(t, library+user).warnings(t); slices.Contains(got, "unread-key") != isUnread {
			t.Errorf("%q: %v", user, got)
		}
	}
}
