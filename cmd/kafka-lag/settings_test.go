package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestPrometheusSecretsComeFromVariablesAndStayOutOfHelp(t *testing.T) {
	t.Setenv("KAFKA_LAG_PROMETHEUS_URL", "http://me:canary-word@127.0.0.1:9090")
	t.Setenv("KAFKA_LAG_PROMETHEUS_TOKEN", "canary-token")
	root := &cobra.Command{}
	s := addSettings(root)
	if help := root.UsageString(); strings.Contains(help, "canary-") || !strings.Contains(help, "--prometheus-url") {
		t.Error(help)
	}
	if got := s.config().Prometheus; !strings.Contains(got.URL, "canary-word") || got.Token != "canary-token" {
		t.Errorf("got %+v", got)
	}
	if err := root.ParseFlags([]string{"--prometheus-url", "http://127.0.0.1:1"}); err != nil || s.config().Prometheus.URL != "http://127.0.0.1:1" {
		t.Errorf("the flag must win over the variable: %v", err)
	}
}
