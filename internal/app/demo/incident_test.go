package demo

import (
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
