// Collector joins OpenTelemetry's Kafka metrics receiver to its Prometheus exporter, as a collector's pipeline does.
// It has no telemetry of its own, so it listens only on the address that it is given.
//
//	collector BROKER LISTEN INTERVAL
package main

import (
	"context"
	"log"
	"os"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter"
	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkametricsreceiver"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/receiver"
)

func main() {
	broker, listen, interval := os.Args[1], os.Args[2], os.Args[3]
	ctx, host, telemetry := context.Background(), componenttest.NewNopHost(), componenttest.NewNopTelemetrySettings()

	exporters := prometheusexporter.NewFactory()
	out, err := exporters.CreateMetrics(ctx, exporter.Settings{ID: component.NewID(exporters.Type()), TelemetrySettings: telemetry},
		configure(exporters, map[string]any{"endpoint": listen}))
	check(err)
	check(out.Start(ctx, host))

	receivers := kafkametricsreceiver.NewFactory()
	in, err := receivers.CreateMetrics(ctx, receiver.Settings{ID: component.NewID(receivers.Type()), TelemetrySettings: telemetry},
		configure(receivers, map[string]any{
			"brokers": []string{broker}, "scrapers": []string{"topics", "consumers"}, "collection_interval": interval,
		}), out)
	check(err)
	check(in.Start(ctx, host))
	select {}
}

func configure(factory component.Factory, settings map[string]any) component.Config {
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(settings).Unmarshal(config))
	return config
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
