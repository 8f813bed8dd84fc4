package demo

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalag/internal/app"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
)

func TestTheDemoKeepsNoneOfTheUsersServers(t *testing.T) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	defer kafka.Close()
	config := (&Incident{kafka: kafka}).Configure(app.Config{
		Cluster:    connection.Settings{BootstrapServers: "broker.invalid:9092", CommandConfig: "client.properties"},
		Prometheus: prometheus.Settings{URL: "http://prometheus.invalid", Token: "token"},
	})
	if config.Cluster != (connection.Settings{BootstrapServers: kafka.ListenAddrs()[0]}) || config.Prometheus != (prometheus.Settings{}) {
		t.Errorf("%+v", config)
	}
}

func TestItsDirectionsLeadToAReviewThatReportsTheStormOnce(t *testing.T) {
	incident, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer incident.Close()
	if err := incident.awaitMembers(t.Context()); err != nil {
		t.Fatal(err)
	}
	_, address, _ := strings.Cut(incident.Directions(), "KAFKA_BOOTSTRAP_SERVERS=")
	config := app.Config{Workspace: []string{incident.folder}, NoSampling: true}
	config.Cluster.BootstrapServers = strings.Fields(address)[0]
	r, err := app.New(config).Review(app.Call{Context: t.Context()}, app.ReviewArgs{})
	if err != nil || len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Diff, "+max.poll.records=") {
		t.Errorf("want one finding, with a diff from the measured time: %+v, %v", r, err)
	}
}
