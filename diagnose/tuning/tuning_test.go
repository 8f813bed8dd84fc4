package tuning

import (
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"kafkalag/diagnose"
	_ "kafkalag/internal/seeded"
)

type config = map[string]string

func changesOf(plan Plan) config {
	changes := config{}
	for _, s := range plan.Settings {
		changes[s.Key] = s.Value
	}
	for _, s := range plan.Remove {
		changes[s.Key] = "(removed)"
	}
	return changes
}

func liveGroup(kind diagnose.GroupType, assignor, clientID string, version int16, committed *int64) *diagnose.Observation {
	member := diagnose.Member{ID: "m", ClientID: clientID, Topics: []string{"t"}, Subscription: &diagnose.Subscription{Version: version}}
	return &diagnose.Observation{
		At:         time.Unix(0, 0),
		Group:      diagnose.Group{ID: "g", Type: kind, State: diagnose.Stable, Assignor: assignor, Members: []diagnose.Member{member}},
		Partitions: []diagnose.Partition{{PartitionID: diagnose.PartitionID{Topic: "t"}, Committed: committed, Log: &diagnose.Log{LastStable: 9, End: 9}}},
	}
}

func TestSettings(t *testing.T) {
	const eager = assignorPackage + "RangeAssignor"
	settled := func(pairs ...string) config {
		c := config{strategy: cooperative}
		for i := 0; i < len(pairs); i += 2 {
			c[pairs[i]] = pairs[i+1]
		}
		return c
	}
	java := func(assignor string, version int16) *diagnose.Observation {
		return liveGroup(diagnose.Classic, assignor, "consumer-g-1", version, new(int64(9)))
	}
	for name, c := range map[string]struct {
		in      Input
		want    config
		mention string
	}{
		"the batch is lowered first":  {Input{Config: settled(), MsPerRecord: 800}, config{maxPollRecords: "187"}, "150,000 ms ÷ 800 ms"},
		"a batch that fits is kept":   {Input{Config: settled(), MsPerRecord: 300}, config{}, ""},
		"one record needs more":       {Input{Config: settled(), MsPerRecord: 200_100}, config{maxPollRecords: "1", maxPollInterval: "400200"}, ""},
		"a tiny batch is raised":      {Input{Config: settled(maxPollRecords, "1"), MsPerRecord: 2}, config{maxPollRecords: "500"}, ""},
		"one slow record at a time":   {Input{Config: settled(maxPollRecords, "1"), MsPerRecord: 2000}, config{}, ""},
		"tiny fetches are raised":     {Input{Config: settled(partitionBytes, "1024")}, config{partitionBytes: "1048576"}, "unknown"},
		"the heartbeat is a third":    {Input{Config: settled(sessionTimeout, "7000")}, config{heartbeatInterval: "2333"}, ""},
		"KIP-848 refuses three keys":  {Input{Config: settled(groupProtocol, "CONSUMER", sessionTimeout, "6000")}, config{sessionTimeout: "(removed)", strategy: "(removed)"}, ""},
		"a live KIP-848 group":        {Input{Config: config{}, Live: liveGroup(diagnose.Consumer, "uniform", "consumer-g-1", 3, nil)}, config{}, ""},
		"unknown clients, two rolls":  {Input{Config: config{}}, config{strategy: cooperative + "," + eager}, "Once every member"},
		"new clients, one roll":       {Input{Config: config{}, Live: java("range", 3)}, config{strategy: cooperative}, ""},
		"old clients upgrade first":   {Input{Config: config{}, Live: java("range", 1)}, config{}, "3.4.1"},
		"an explicit eager assignor":  {Input{Config: config{strategy: eager}, Live: java("range", 3)}, config{strategy: cooperative + "," + eager}, ""},
		"the first roll is not done":  {Input{Config: config{strategy: cooperative + "," + eager}, Live: java("range", 3)}, config{}, "Once every member"},
		"the first roll is done":      {Input{Config: config{strategy: cooperative + "," + eager}, Live: java(cooperativeName, 3)}, config{strategy: cooperative}, ""},
		"a custom assignor":           {Input{Config: config{strategy: "com.example.Mine"}}, config{}, "left alone"},
		"auto commit is only advised": {Input{Config: settled()}, config{}, "commit after the whole batch"},
		"no earliest without a group": {Input{Config: settled(), CommitsInCode: true}, config{autoCommit: "false"}, "could replay"},
		"no earliest without commits": {
			Input{Config: settled(), CommitsInCode: true, Live: liveGroup(diagnose.Classic, cooperativeName, "consumer-g-1", 3, nil)}, config{autoCommit: "false"}, "could replay",
		},
		"earliest with valid commits": {Input{Config: settled(), CommitsInCode: true, Live: java(cooperativeName, 3)}, config{autoCommit: "false", offsetReset: "earliest"}, ""},
		"nothing for librdkafka":      {Input{Config: config{}, MsPerRecord: 800, Live: liveGroup(diagnose.Classic, "range", "rdkafka", 3, nil)}, config{}, "librdkafka"},
		"nothing for a Spring file":   {Input{Config: config{"spring.kafka.consumer.group-id": "g"}, MsPerRecord: 800}, config{}, "spring"},
		"a placeholder is named":      {Input{Config: settled(maxPollRecords, "${BATCH:900}"), MsPerRecord: 300}, config{maxPollRecords: "500"}, "variable BATCH"},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := Tune(c.in)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, changesOf(plan)); diff != "" {
				t.Error(diff)
			}
			said := strings.Join(append(plan.Warnings, plan.Rollout...), " ")
			for _, s := range plan.Settings {
				said += s.Reason
			}
			if !strings.Contains(said, c.mention) {
				t.Errorf("it should mention %q: %s", c.mention, said)
			}
		})
	}
}

func TestCapacity(t *testing.T) {
	for _, c := range []struct {
		ms, rate                      float64
		has, consumers, partitionsNow int
	}{
		{20, 1000, 6, 25, 25}, {20, 1001, 0, 26, 26}, {0.1, 24_000, 12, 3, 12}, {1, 0.5, 0, 1, 1},
	} {
		plan, _ := Tune(Input{MsPerRecord: c.ms, TargetRate: c.rate, Partitions: c.has})
		if plan.ConsumersNeeded != c.consumers || plan.PartitionsNeeded != c.partitionsNow {
			t.Errorf("%+v: got %d consumers and %d partitions", c, plan.ConsumersNeeded, plan.PartitionsNeeded)
		}
		if costs := strings.Contains(strings.Join(plan.Warnings, ""), "cannot be undone"); costs != (c.has > 0 && c.consumers > c.has) {
			t.Errorf("%+v: more partitions come with their costs: %v", c, plan.Warnings)
		}
	}
}

func TestValuesThatJavaRefuses(t *testing.T) {
	for _, value := range []string{"", "0", "-5", "many", "500 # tuned", `"500"`, "1,000", "5m", "2147483648"} {
		if _, err := Tune(Input{Config: config{maxPollRecords: value}}); err == nil || !strings.Contains(err.Error(), maxPollRecords) {
			t.Errorf("%q: got %v", value, err)
		}
	}
}

func TestTunedSettingsHoldAndStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := Input{Config: config{}, MsPerRecord: rapid.Float64Range(0.001, 1e7).Draw(t, "ms"), CommitsInCode: rapid.Bool().Draw(t, "commits")}
		for _, key := range []string{maxPollRecords, maxPollInterval, sessionTimeout, heartbeatInterval, partitionBytes} {
			if rapid.Bool().Draw(t, "has "+key) {
				in.Config[key] = strconv.Itoa(rapid.IntRange(3, 1e7).Draw(t, key))
			}
		}
		plan, _ := Tune(in)
		maps.Copy(in.Config, changesOf(plan))
		number := func(key string) float64 {
			if n, err := strconv.Atoi(in.Config[key]); err == nil {
				return float64(n)
			}
			return float64(defaults[key])
		}
		if number(maxPollRecords) < 1 || number(maxPollRecords)*in.MsPerRecord > number(maxPollInterval)/2 || 3*number(heartbeatInterval) > number(sessionTimeout) {
			t.Fatalf("the rules do not hold: %v", in.Config)
		}
		if again, err := Tune(in); err != nil || len(again.Settings) > 0 {
			t.Fatalf("a second run proposes %v, %v", again.Settings, err)
		}
	})
}
