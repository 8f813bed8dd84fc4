//go:build kafka

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A repository gives its files by their path.
type repository struct {
	name  string
	files func() map[string]string
	// calls are timed in it.
	calls [][]string
}

var (
	tuneFirst    = []string{"tune", "group-1", "--processing-ms-per-record", "2000"}
	repositories = []repository{
		{"100 listeners", func() map[string]string { return listeners(100) }, [][]string{{"review"}, tuneFirst}},
		{"1,000 listeners", func() map[string]string { return listeners(1000) }, [][]string{{"review"}}},
		{"Go, 3,000 files of a million lines", goModule, [][]string{{"review"}, {"review", "part-1"}, tuneFirst}},
		{"200 services with Deployments", func() map[string]string { return fleet(200, plainDeployment) },
			[][]string{{"review"}, {"review", "group-1"}, tuneFirst}},
		{"200 services with charts, in 2 environments", func() map[string]string { return fleet(200, chart) },
			[][]string{{"review"}, {"review", "group-1"}, tuneFirst}},
	}
)

// runRepositories needs no broker.
func (b *bench) runRepositories(ctx context.Context, scratch string) error {
	fmt.Print("| Repository | Call | CPU time | Peak memory | Answer |\n|---|---|---|---|---|\n")
	for i, r := range repositories {
		dir := filepath.Join(scratch, fmt.Sprint("repository-", i))
		for name, text := range r.files() {
			name = filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
				return err
			}
		}
		for _, call := range r.calls {
			cmd := exec.CommandContext(ctx, string(b.binary), append(call, "--offline")...)
			cmd.Dir = dir
			answer, peak, err := watched(cmd)
			if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() > 2 { // 1 and 2 are findings
				return fmt.Errorf("%s, %v: %w", r.name, call, err)
			}
			answer, _, _ = strings.Cut(strings.TrimSpace(answer), "\n")
			fmt.Printf("| %s | `%s` | %.2f s | %.0f MB | %s |\n", r.name, strings.Join(call[:min(2, len(call))], " "),
				(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak, answer)
		}
	}
	fmt.Println()
	return nil
}

// watched runs a command, and reads its peak memory for as long as it lasts.
func watched(cmd *exec.Cmd) (output string, peak float64, err error) {
	var text strings.Builder
	cmd.Stdout = &text
	if err := cmd.Start(); err != nil {
		return "", 0, err
	}
	for now, err := 0.0, error(nil); err == nil; now, err = megabytes(cmd, "VmHWM") {
		peak = max(peak, now)
		time.Sleep(2 * time.Millisecond)
	}
	err = cmd.Wait()
	return text.String(), peak, err
}

const (
	springPOM = `<project><parent><artifactId>spring-boot-starter-parent</artifactId><version>3.5.3</version></parent>
<dependencies><dependency><artifactId>spring-kafka</artifactId></dependency></dependencies></project>`
	listener = `import org.springframework.kafka.annotation.KafkaListener;
class Listener%d { @KafkaListener(topics = "topic-%[1]d", groupId = "group-%[1]d") void on(String record) {} }
`
	// Its late heartbeat gives each consumer a finding with a diff.
	springConfig = "spring.kafka.consumer.max-poll-records=500\nspring.kafka.consumer.heartbeat-interval=20s\n"
	deployment   = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %s
spec:
  replicas: %s
  template:
    spec:
      containers:
        - name: app
          image: acme/app
          env:
            - name: SPRING_KAFKA_CONSUMER_MAX_POLL_RECORDS
              value: %s
`
)

func listeners(count int) map[string]string {
	files := map[string]string{"pom.xml": springPOM, "src/main/resources/application.properties": springConfig}
	for i := range count {
		files[fmt.Sprintf("src/main/java/Listener%d.java", i)] = fmt.Sprintf(listener, i)
	}
	return files
}

func fleet(count int, deploy func(files map[string]string, name string)) map[string]string {
	files := map[string]string{}
	for i := range count {
		name := fmt.Sprint("group-", i)
		files[name+"/pom.xml"], files[name+"/src/main/resources/application.properties"] = springPOM, springConfig
		files[name+"/src/main/java/Listener.java"] = fmt.Sprintf(listener, i)
		deploy(files, name)
	}
	return files
}

func plainDeployment(files map[string]string, name string) {
	files["k8s/"+name+".yaml"] = fmt.Sprintf(deployment, name, "2", `"400"`)
}

func chart(files map[string]string, name string) {
	dir := "charts/" + name
	files[dir+"/Chart.yaml"], files[dir+"/values.yaml"] = "name: "+name+"\n", "replicaCount: 1\nbatch: 400\n"
	files[dir+"/values-prod.yaml"], files[dir+"/values-staging.yaml"] = "replicaCount: 3\n", "replicaCount: 2\n"
	files[dir+"/templates/deployment.yaml"] = fmt.Sprintf(deployment, name, "{{ .Values.replicaCount }}", "{{ .Values.batch | quote }}")
}

// goModule has the word consumer in every file, as a billing system would, and Kafka in one of a hundred.
func goModule() map[string]string {
	const count, functions = 3000, 67
	files := map[string]string{"go.mod": "module large\nrequire github.com/confluentinc/confluent-kafka-go/v2 v2.12.0\n"}
	for i := range count {
		var code strings.Builder
		code.WriteString("package part\n")
		if i%100 == 0 {
			fmt.Fprintf(&code, `import "github.com/confluentinc/confluent-kafka-go/v2/kafka"
var settings = kafka.ConfigMap{
	"group.id": "group-%d",
}
func run() { consumer.Poll(100) }
`, i/100)
		}
		for j := range functions {
			fmt.Fprintf(&code, "// Charge%d bills a consumer.\nfunc Charge%[1]d(c Customer) Bill {\n\treturn Bill{Owner: c.ID, "+
				"Total: %[1]d}\n}\n\n", j)
		}
		files[fmt.Sprintf("part-%d/file%d.go", i/100, i)] = code.String()
	}
	return files
}
