//go:build kafka

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"kafkalag/internal/testkit/ports"
)

// startPrometheus has a real Prometheus scrape a group at every beat, until stop is called.
func (b *bench) startPrometheus(ctx context.Context, folder, group string) (url string, stop func(), err error) {
	program, err := exec.LookPath("prometheus")
	if err != nil { // .ci/run unpacks Debian's package there
		cache, _ := os.UserCacheDir()
		program = filepath.Join(cache, "kafka-lag", "prometheus", "usr", "bin", "prometheus")
	}
	address, err := ports.Reserve()
	exporter := httptest.NewServer(b.exporter(group))
	config := filepath.Join(folder, "prometheus.yml")
	text := fmt.Sprintf("scrape_configs: [{job_name: lag, scrape_interval: %s, static_configs: [{targets: [%q]}]}]", beat, exporter.Listener.Addr())
	cmd := exec.CommandContext(ctx, program, "--web.listen-address="+address.String(), "--config.file="+config,
		"--storage.tsdb.path="+filepath.Join(folder, "prometheus"))
	if err = errors.Join(err, os.WriteFile(config, []byte(text), 0o600)); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		exporter.Close()
		return "", nil, fmt.Errorf("starting Prometheus: %w", err)
	}
	return "http://" + address.String(), func() { _, _ = cmd.Process.Kill(), cmd.Wait(); exporter.Close() }, nil
}

// exporter gives a group's offsets in the series of kafka_exporter.
func (b *bench) exporter(group string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		lags, err := b.kafka.Admin.Lag(r.Context(), group)
		if err = errors.Join(err, lags.Error()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintf(w, "kafka_consumergroup_members{consumergroup=%q} %d\n", group, len(lags[group].Members))
		for _, p := range lags[group].Lag.Sorted() {
			partition := fmt.Sprintf(`topic=%q,partition="%d"`, p.Topic, p.Partition)
			fmt.Fprintf(w, "kafka_consumergroup_current_offset{consumergroup=%q,%s} %d\n", group, partition, p.Commit.At)
			fmt.Fprintf(w, "kafka_consumergroup_lag{consumergroup=%q,%s} %d\n", group, partition, p.Lag)
			fmt.Fprintf(w, "kafka_topic_partition_current_offset{%s} %d\n", partition, p.End.Offset)
			fmt.Fprintf(w, "kafka_topic_partition_oldest_offset{%s} %d\n", partition, p.Start.Offset)
		}
	}
}
