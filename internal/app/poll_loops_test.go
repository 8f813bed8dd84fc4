package app

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kafkalag/diagnose/rule"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/workspace"
)

func TestADiagnosisPointsToItsGroupsListener(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"application.properties": "spring.kafka.bootstrap-servers=broker:9092\n",
		"Shop.java": `class Shop {
			@KafkaListener(topics = "orders", groupId = "mail") void mail(String order) {}
			@KafkaListener(topics = "orders", groupId = "billing") void bill(String order) {}
		}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	stack := []observation.Location{{File: "Sink.java", Line: 9}}
	for _, c := range []struct {
		finding rule.Finding
		want    []observation.Location
	}{
		{rule.Finding{Code: "slow-processing"}, []observation.Location{{File: "Shop.java", Line: 3, Symbol: "bill"}}},
		{rule.Finding{Code: "slow-processing", Locations: stack}, stack},
		{rule.Finding{Code: "hot-partition"}, nil},
	} {
		d := &Diagnosis{Subject: Subject{Observation: &observation.Observation{Group: observation.Group{ID: "billing"}}}}
		d.Findings = []rule.Finding{c.finding}
		(&App{workspace: workspace.Roots{dir}}).pointToLoops(t.Context(), d)
		if got := d.Findings[0].Locations; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.finding.Code, got, c.want)
		}
	}
}
