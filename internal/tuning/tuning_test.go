package tuning

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/recording"
	"kafkalag/internal/text/ref"
)

type config = map[string]string

func changesOf(plan Plan) config {
	changes := config{}
	for _, s := range plan.Settings {
		changes[s.PlainKey] = s.PlainValue
	}
	for _, s := range plan.Remove {
		changes[s.PlainKey] = "(removed)"
	}
	return changes
}

func liveGroup(kind observation.GroupType, assignor string, version int16, committed *int64) *diagnose.Verdict {
	member := observation.Member{ID: "m", ClientID: "consumer-g-1", Topics: []string{"t"}, Subscription: &observation.Subscription{Version: version}}
	other := member
	other.ID = "n"
	return diagnose.Diagnose(&observation.Observation{
		At:         time.Unix(0, 0),
		Group:      observation.Group{ID: "g", Type: kind, State: observation.Stable, Assignor: assignor, Members: []observation.Member{member, other}},
		Partitions: []observation.Partition{{PartitionID: observation.PartitionID{Topic: "t"}, Committed: committed, Log: &observation.Log{LastStable: 9, End: 9}}},
	})
}

// tune diagnoses the live group first, as the tool does.
func tune(in Input) (Plan, error) {
	if in.Live != nil {
		in.Live = diagnose.Diagnose(in.Live.Observation)
	}
	return Tune(in, ref.Agent)
}

// reporting is a group whose member has this rebalance timeout.
func reporting(timeout time.Duration) *diagnose.Verdict {
	o := liveGroup(observation.Classic, "range", 3, new(int64(9)))
	o.Group.Members[0].RebalanceTimeout, o.Group.Members[1].RebalanceTimeout = timeout, timeout
	return o
}

func TestADeployedFileIsNotDoubted(t *testing.T) {
	for client, timeout := range map[string]time.Duration{"java": time.Minute, "confluent-js": 2 * time.Minute, "aiokafka": 10 * time.Second} {
		plan, _ := tune(Input{Client: client, Config: config{clients.MaxPollInterval: "60000"}, Live: reporting(timeout)})
		if said := strings.Join(plan.Warnings, " "); strings.Contains(said, "deployed") {
			t.Errorf("%s: %s", client, said)
		}
	}
}

func TestSettings(t *testing.T) {
	const eager = "range"
	settled := func(pairs ...string) config {
		c := config{clients.Strategy: cooperative}
		for i := 0; i < len(pairs); i += 2 {
			c[pairs[i]] = pairs[i+1]
		}
		return c
	}
	java := func(assignor string, version int16) *diagnose.Verdict {
		return liveGroup(observation.Classic, assignor, version, new(int64(9)))
	}
	for name, c := range map[string]struct {
		in      Input
		want    config
		mention string
	}{
		"the batch is lowered first":  {Input{Config: settled(), MsPerRecord: 800}, config{clients.MaxPollRecords: "187"}, "150,000 ms ÷ 800 ms"},
		"a batch that fits is kept":   {Input{Config: settled(), MsPerRecord: 300}, config{}, ""},
		"one record needs more":       {Input{Config: settled(), MsPerRecord: 200_100}, config{clients.MaxPollRecords: "1", clients.MaxPollInterval: "400200"}, ""},
		"a tiny batch is raised":      {Input{Config: settled(clients.MaxPollRecords, "1"), MsPerRecord: 2}, config{clients.MaxPollRecords: "500"}, ""},
		"one slow record at a time":   {Input{Config: settled(clients.MaxPollRecords, "1"), MsPerRecord: 2000}, config{}, ""},
		"tiny fetches are raised":     {Input{Config: settled(clients.PartitionBytes, "1024")}, config{clients.PartitionBytes: "1048576"}, "unknown"},
		"the heartbeat is a third":    {Input{Config: settled(clients.SessionTimeout, "7000")}, config{clients.Heartbeat: "2333"}, ""},
		"KIP-848 refuses three keys":  {Input{Config: settled(clients.GroupProtocol, "consumer", clients.SessionTimeout, "6000")}, config{clients.SessionTimeout: "(removed)", clients.Strategy: "(removed)"}, ""},
		"a live KIP-848 group":        {Input{Config: config{}, Live: liveGroup(observation.Consumer, "uniform", 3, nil)}, config{}, ""},
		"unknown clients, two rolls":  {Input{Config: config{}}, config{clients.Strategy: cooperative + "," + eager}, "Once every member"},
		"new clients, one roll":       {Input{Config: config{}, Live: java("range", 3)}, config{clients.Strategy: cooperative}, ""},
		"old clients upgrade first":   {Input{Config: config{}, Live: java("range", 1)}, config{}, "3.4.1"},
		"an explicit eager assignor":  {Input{Config: config{clients.Strategy: eager}, Live: java("range", 3)}, config{clients.Strategy: cooperative + "," + eager}, ""},
		"the first roll is not done":  {Input{Config: config{clients.Strategy: cooperative + "," + eager}, Live: java("range", 3)}, config{}, "Once every member"},
		"the first roll is done":      {Input{Config: config{clients.Strategy: cooperative + "," + eager}, Live: java(cooperative, 3)}, config{clients.Strategy: cooperative}, ""},
		"a custom assignor":           {Input{Config: config{clients.Strategy: clients.Custom}}, config{}, "not changed"},
		"auto commit is only advised": {Input{Config: settled()}, config{}, "commit after the whole batch"},
		"no earliest without a group": {Input{Config: settled(), CommitsInCode: true}, config{clients.AutoCommit: "false"}, "could replay"},
		"no earliest without commits": {
			Input{Config: settled(), CommitsInCode: true, Live: liveGroup(observation.Classic, cooperative, 3, nil)}, config{clients.AutoCommit: "false"}, "could replay",
		},
		"earliest with valid commits":                 {Input{Config: settled(), CommitsInCode: true, Live: java(cooperative, 3)}, config{clients.AutoCommit: "false", clients.OffsetReset: "earliest"}, ""},
		"a live share group":                          {Input{Config: config{}, Live: liveGroup(observation.Share, "simple", 3, nil)}, config{}, ""},
		"an old manifest upgrades first":              {Input{Config: config{}, Version: "3.3.2"}, config{}, "3.4.1"},
		"a guessed client is only advised":            {Input{Config: config{}, Doubtful: true, Live: java("range", 3)}, config{}, "the client is java"},
		"an unknown protocol is left alone":           {Input{Config: config{clients.GroupProtocol: clients.Unknown, clients.SessionTimeout: "6000"}}, config{}, "group.protocol"},
		"librdkafka cannot roll":                      {Input{Client: "librdkafka", Config: config{}, MsPerRecord: 800, Live: java("range", 3)}, config{}, "stop all members"},
		"librdkafka polls no faster than its session": {Input{Client: "librdkafka", Config: config{clients.MaxPollInterval: "9000"}}, config{clients.MaxPollInterval: "45000"}, "refuses to start"},
		"but under KIP-848 it may":                    {Input{Client: "librdkafka", Config: config{clients.MaxPollInterval: "9000", clients.GroupProtocol: "consumer"}}, config{}, ""},
		"Streams keeps its assignor":                  {Input{Client: "streams", Config: config{}, MsPerRecord: 200, CommitsInCode: true}, config{}, "slowest single record"},
		"Spring commits itself":                       {Input{Client: "spring", Config: settled(), CommitsInCode: true}, config{}, ""},
		"franz-go is cooperative already":             {Input{Client: "franz-go", Config: config{}}, config{}, ""},
		"sarama's move needs a check":                 {Input{Client: "sarama", Config: config{}, Version: "1.62.0"}, config{}, "config.Version"},
		"kafka-python 2 has no cooperative mode":      {Input{Client: "kafka-python", Config: config{}, Version: "2.0.2"}, config{}, "kafka-python 3.0"},
		"a file that is not deployed":                 {Input{Config: settled(clients.MaxPollInterval, "8000"), Live: reporting(9 * time.Second)}, config{}, "not what is deployed: it has max.poll.interval.ms=8000, but the live members report 9000"},
		"and one that lacks the key":                  {Input{Config: settled(), MsPerRecord: 100, Live: reporting(9 * time.Second)}, config{clients.MaxPollRecords: "45"}, "not what is deployed"},
		"which takes two rolls":                       {Input{Config: config{clients.MaxPollInterval: "8000"}, Live: reporting(9 * time.Second)}, config{clients.Strategy: cooperative + "," + eager}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := tune(c.in)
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
		plan, _ := tune(Input{MsPerRecord: c.ms, TargetRate: c.rate, Partitions: c.has})
		if plan.ConsumersNeeded != c.consumers || plan.PartitionsNeeded != c.partitionsNow {
			t.Errorf("%+v: got %d consumers and %d partitions", c, plan.ConsumersNeeded, plan.PartitionsNeeded)
		}
		if costs := strings.Contains(strings.Join(plan.Warnings, ""), "cannot be undone"); costs != (c.has > 0 && c.consumers > c.has) {
			t.Errorf("%+v: more partitions come with their costs: %v", c, plan.Warnings)
		}
	}
}

func TestDrainTimeAndPartitionCommand(t *testing.T) {
	backlogs := func(lags ...int64) *diagnose.Verdict {
		o := reporting(0)
		o.Observation.Partitions = nil
		for i, lag := range lags {
			o.Observation.Partitions = append(o.Observation.Partitions, observation.Partition{
				PartitionID: observation.PartitionID{Topic: "t", Index: int32(i)}, Committed: new(int64(0)), Log: &observation.Log{LastStable: lag, End: lag},
			})
		}
		return o
	}
	// A consumer does 100 a second, and 80 come in for each.
	for _, c := range []struct {
		live    *diagnose.Verdict
		rate    float64
		seconds int64
		command string
	}{
		{backlogs(2000, 2000), 160, 100, ""},
		{backlogs(4000, 0), 160, 200, ""},
		{backlogs(2000, 2000), 320, 100, "--alter --topic t --partitions 4"},
	} {
		plan, _ := tune(Input{MsPerRecord: 10, TargetRate: c.rate, Live: c.live})
		if add := plan.AddPartitions; plan.DrainSeconds != c.seconds || (add == nil) != (c.command == "") || add != nil && !strings.HasSuffix(add.Command, c.command) {
			t.Errorf("%+v: got %d s and %+v", c, plan.DrainSeconds, add)
		}
	}
}

// TestTuningFollowsTheDiagnosis tunes the incidents that were recorded on real Kafka.
func TestTuningFollowsTheDiagnosis(t *testing.T) {
	recorded := func(incident string) (Plan, error) {
		r, err := recording.Load("../../diagnose/testdata/quick/" + incident + ".full.json.gz")
		if err != nil {
			t.Fatal(err)
		}
		return tune(Input{Client: r.Observation.LikelyClient(), Config: config{}, Live: diagnose.Diagnose(r.Observation)})
	}
	for incident, want := range map[string]string{
		"poison-that-crashes": "poison-record", "hot-key": "hot-partition", "transaction-left-open": "open-transaction", "storm-of-quick-restarts": "rebalance-storm",
		"too-few-consumers": "", "storm-on-one-partition": "", "storm-of-librdkafka": "", "listeners-of-one-service": "",
	} {
		plan, err := recorded(incident)
		if err != nil || plan.Cause != want || want != "" && !strings.HasPrefix(plan.Warnings[0], "Settings will not fix this: the diagnosis is "+want) {
			t.Errorf("%s: got %q, %v, %q", incident, plan.Cause, err, plan.Warnings)
		}
	}
	if _, err := recorded("connect-workers"); err == nil {
		t.Error("Connect's workers are not consumers")
	}
}

func TestHeadroomSizesAHealthyGroupAndAddsNoPartitions(t *testing.T) {
	r, err := recording.Load("../../diagnose/testdata/quick/burst-read-at-once.full.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	live := diagnose.Diagnose(r.Observation)
	input, headroom := live.Group.Profile().InputRate, diagnose.Diagnose(r.Observation).Headroom
	within, _ := tune(Input{Live: live, TargetRate: input * headroom / 2})
	if headroom < 2 || within.ConsumersNeeded != len(live.Group.Members) || !strings.Contains(within.Capacity, "needs at most") {
		t.Errorf("headroom %v: %+v", headroom, within)
	}
	beyond, _ := tune(Input{Live: live, TargetRate: input * headroom * 100})
	if beyond.ConsumersNeeded != 0 || beyond.AddPartitions != nil || !strings.Contains(beyond.Capacity, "To learn whether") {
		t.Errorf("a lower bound on capacity is no reason for partitions: %+v", beyond)
	}
}
