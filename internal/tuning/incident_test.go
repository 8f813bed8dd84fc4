package tuning

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/testkit/recording"
)

// shortOfConsumers is a group with that fault, as it was recorded on real Kafka.
func shortOfConsumers(t *testing.T) *diagnose.Verdict {
	paths, _ := filepath.Glob("../../diagnose/testdata/quick/*.full.json.gz")
	for _, path := range paths {
		r, err := recording.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if v := diagnose.Diagnose(r.Observation); len(v.Faults()) > 0 && v.Faults()[0].Code == tooFewConsumers {
			return v
		}
	}
	t.Fatal("no recording has too few consumers")
	return nil
}

func TestAnIncidentsDiffHoldsTheCureAlone(t *testing.T) {
	live := shortOfConsumers(t)
	members := len(live.Group.LatestMembers)
	files := func(replicas int) config {
		return config{clients.Replicas: strconv.Itoa(replicas), clients.MaxPollRecords: "10", clients.Heartbeat: "40000",
			clients.Strategy: "range"}
	}
	plan, _ := tune(Input{Client: "spring", Config: files(members), Live: live})
	keys := list.Map(plan.Settings, func(s Setting) string { return s.PlainKey })
	steps := strings.Join(plan.Rollout, "\n")
	if !slices.Equal(keys, []string{clients.Replicas}) || strings.Contains(steps, "storm") || strings.Contains(steps, "assignor") ||
		!strings.Contains(steps, clients.Heartbeat) {
		t.Errorf("only the replicas should change, and the heartbeat afterwards: %v\n%s", keys, steps)
	}

	other := files(members)
	other[clients.Replicas], other[clients.Threads] = "1", strconv.Itoa(members+1)
	plan, _ = tune(Input{Client: "spring", Config: other, Live: live, TargetRate: 10 * live.Group.Profile().InputRate, Partitions: 1000})
	if len(plan.Settings) == 0 || !strings.Contains(plan.Warnings[0], "not what is deployed") ||
		slices.ContainsFunc(plan.Settings, func(s Setting) bool { return s.Purpose == Cure }) {
		t.Errorf("files that give another number of members cure nothing: %+v", plan)
	}
}

func TestWhatAProtocolRefusesDependsOnTheVersion(t *testing.T) {
	timeout := config{clients.GroupProtocol: "consumer", clients.SessionTimeout: "30000"}
	static := config{clients.GroupProtocol: "streams", clients.InstanceID: clients.Unknown}
	for _, c := range []struct {
		in   Input
		want string
	}{
		{Input{Version: "3.9.1", Config: timeout}, UnreadKey},
		{Input{Version: "4.0.0", Config: timeout}, DoesNotStart},
		{Input{Version: "4.0.0", Config: config{clients.RemoteAssignor: "uniform"}}, DoesNotStart},
		{Input{Client: "streams", Version: "4.2.0", Config: static}, DoesNotStart},
		{Input{Client: "streams", Version: "4.4.0", Config: static}, ""},
	} {
		plan, _ := tune(c.in)
		if got := strings.Join(list.Map(plan.Remove, FaultOf), ","); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.in, got, c.want)
		}
	}
}
