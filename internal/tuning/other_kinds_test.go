package tuning

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/clients"
	"kafkalag/internal/testkit/recording"
)

// tuneProgram takes a group that was recorded with a real program, and a file at its client's defaults.
func tuneProgram(t *testing.T, name string, in Input) (Plan, string) {
	t.Helper()
	o := recording.LoadCapture(t, "../../e2e/programs/testdata/recordings/"+name+".full.json.gz")
	in.Client, in.Live, in.Config = o.LikelyClient(), diagnose.Diagnose(o), config{}
	plan, err := tune(in)
	if err != nil {
		t.Fatal(err)
	}
	return plan, fmt.Sprint(plan.Settings, plan.Capacity, plan.Warnings, plan.Rollout)
}

func TestAdviceIsInTheProgramsOwnTerms(t *testing.T) {
	for name, c := range map[string]struct{ says, lacks string }{
		"flink-back-pressure":          {"parallelism", "max.poll"},
		"streams-1071-too-few-threads": {"num.stream.threads", "assignor"},
		"share-too-few-members":        {"record lock", "partitions"},
		"sarama-all-slow":              {"would not cure", "needs 2"},
	} {
		plan, text := tuneProgram(t, name, Input{})
		if !strings.Contains(text, c.says) || strings.Contains(text, c.lacks) || plan.AddPartitions != nil {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestAShareConsumersBatchFitsItsRecordLock(t *testing.T) {
	if plan, text := tuneProgram(t, "share-healthy", Input{MsPerRecord: 250}); changesOf(plan)[clients.MaxPollRecords] != "60" {
		t.Errorf("500 records of 250 ms outlast a lock of 30 s: %s", text)
	}
}

func TestAShareGroupDrainsWithMoreMembersThanPartitions(t *testing.T) {
	plan, text := tuneProgram(t, "share-too-few-members", Input{DrainWithin: time.Minute})
	if strings.Contains(text, "cannot be cleared") || plan.DrainSeconds == 0 || plan.DrainSeconds > 60 {
		t.Errorf("%d s: %s", plan.DrainSeconds, text)
	}
}

func TestAShareConsumerIsTunedWithoutALiveGroup(t *testing.T) {
	plan, err := tune(Input{Client: "share", Config: config{}, MsPerRecord: 250, TargetRate: 100, Partitions: 3})
	if err != nil || changesOf(plan)[clients.MaxPollRecords] != "60" || plan.ConsumersNeeded != 32 || plan.AddPartitions != nil {
		t.Errorf("%+v, %v", plan, err)
	}
}
