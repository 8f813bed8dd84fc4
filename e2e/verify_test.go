//go:build kafka

package e2e

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

// defaultPollInterval is how long, in seconds, a group must be seen where its history is hidden.
const defaultPollInterval = 300

func TestNoFalsePass(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(*scene){
		"member-lost-every-two-minutes": (*scene).loseAMemberEveryTwoMinutes,
		"stalled-during-a-pause":        (*scene).stallDuringAPause,
		"deleted-with-a-backlog":        (*scene).returnAfterADeletion,
		"compacted-with-gaps":           (*scene).readAcrossGaps,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(&scene{T: t, kafka: kafka, name: name})
		})
	}
}

// neitherOKNorPassed gives the diagnosis.
func (s *scene) neitherOKNorPassed(agent *mcptest.Agent, request args) mcptest.Answer {
	s.Helper()
	d, v := agent.Call(s.T, "diagnose_group", request), agent.Call(s.T, "verify_fix", request)
	if d.Status == "OK" || v.Passed {
		s.Errorf("%s\n%s", d.Text, v.Text)
	}
	return d
}

func (s *scene) loseAMemberEveryTwoMinutes() {
	s.topic(5, 5, 5, 5)
	s.run(java, 2)
	s.settle(2, 4)
	flaky := s.run(java, 1, "app.lifetime.ms=120000")[0]
	s.settle(3, 4)
	agent, request := serveAsDescriber(s.T), args{"group": s.name}
	if first := s.neitherOKNorPassed(agent, request); !strings.HasPrefix(first.Summary, `Group "`+s.name+`" keeps up now`) {
		s.Error(first.Text)
	}
	if v := agent.Call(s.T, "verify_fix", request); v.WaitSeconds < defaultPollInterval/2 {
		s.Errorf("it should ask for the rest of a poll interval: %s", v.Text)
	}
	for began := time.Now(); time.Since(began) < defaultPollInterval*time.Second; s.pass(10) {
		s.neitherOKNorPassed(agent, args{"group": s.name, "window_seconds": 0})
	}
	if flaky.Count("restarted") < 2 {
		s.Error("no storm was staged")
	}
}

func (s *scene) stallDuringAPause() {
	healthy := &scene{T: s.T, kafka: s.kafka, name: s.name + "-healthy"}
	agent := serveAsDescriber(s.T, "--no-sampling")
	for group, settings := range map[*scene][]string{s: {"app.hang.after.ms=220000", neverEvicted}, healthy: nil} {
		group.topic(10, 10)
		group.run(java, 1, settings...)
		group.awaitCommits(50)
		agent.Call(s.T, "diagnose_group", args{"group": group.name, "window_seconds": 0})
	}
	s.pass(defaultPollInterval)
	if d := s.neitherOKNorPassed(agent, args{"group": s.name, "window_seconds": 0}); strings.Contains(d.Summary, "keeps up") {
		s.Error(d.Text)
	}
	if d := agent.Call(s.T, "diagnose_group", args{"group": healthy.name}); d.Status != "OK" || strings.Contains(d.Summary, "backlog") {
		s.Errorf("the same members a poll interval apart settle a healthy group: %s", d.Text)
	}
}

func (s *scene) returnAfterADeletion() {
	request, sampling := args{"group": s.name, "window_seconds": 0}, serveAsDescriber(s.T)
	s.deleteWithBacklog(func() { sampling.Call(s.T, "diagnose_group", request) })
	s.pass(10) // for several samples
	s.run(java, 1, "auto.offset.reset=latest")
	s.awaitCommits(51_020)
	for _, agent := range []*mcptest.Agent{serveAsAdmin(s.T), sampling} {
		kafkatest.Eventually(s, func() error { return s.neitherOKNorPassed(agent, request).Expect("ERROR", "offsets-skipped") })
		if h := agent.Call(s.T, "group_history", request); !strings.Contains(h.Text, `"kind":"deleted"`) || strings.Contains(h.Summary, "whole") {
			s.Error(h.Text)
		}
	}
}

// readAcrossGaps has a consumer drain a log of which compaction has removed the middle.
func (s *scene) readAcrossGaps() {
	const kept, removed = 3000, 40_000
	s.kafka.CreateTopic(s, s.name, 1, "cleanup.policy=compact", "segment.ms=60000", "min.cleanable.dirty.ratio=0.01")
	records := kafkatest.Records(s.name, 0, 2*kept+removed, 30*time.Minute, 10*time.Minute)
	for i, record := range records {
		if record.Key = []byte("one key"); i < kept || i >= kept+removed {
			record.Key = []byte(strconv.Itoa(i))
		}
	}
	s.kafka.Produce(s, records)
	middle := records[len(records)/2].Timestamp.UnixMilli()
	kafkatest.Eventually(s, func() error {
		s.kafka.Produce(s, []*kgo.Record{{Topic: s.name, Key: []byte("rolls the segment"), Value: []byte(kafkatest.Payload)}})
		found, err := s.kafka.Admin.ListOffsetsAfterMilli(s.Context(), middle, s.name)
		if err == nil && found[s.name][0].Offset < kept+removed-1 {
			err = errors.New("the log is not compacted yet")
		}
		return err
	})
	sampling, request := serveAsDescriber(s.T), args{"group": s.name, "window_seconds": 0}
	s.run(java, 1, "app.ms.per.record=15", "max.poll.records=200")
	s.awaitCommits(1)
	sampling.Call(s.T, "diagnose_group", request)
	s.awaitCommits(kept + removed + kept/2)
	for _, agent := range []*mcptest.Agent{serveAsAdmin(s.T), sampling} {
		if d := agent.Call(s.T, "diagnose_group", request); slices.Contains(d.Codes(), "offsets-skipped") {
			s.Error(d.Text)
		}
	}
}
