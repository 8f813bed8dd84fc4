//go:build kafka && slow

// Package slow stages groups at Kafka's default timeouts, and scores the built binary on them. It takes 23 minutes:
//
//	go test -tags kafka,slow ./e2e/slow -count=1 -timeout 40m -v [-set NAME] [-record]
package slow

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
	"kafkalag/internal/testkit/replay"
	"kafkalag/internal/testkit/stage"
)

var (
	setName = flag.String("set", "kinds", "the set of cases to stage")
	record  = flag.Bool("record", false, "save the runs for replay")
	output  = flag.String("recordings", "../../diagnose/testdata/slow", "where -record makes a folder for the set")
)

// stagger is the time between the starts of two cases. It spreads their questions too, which two cores could not answer at once.
const stagger = 3 * time.Second

func TestMain(m *testing.M) {
	// The cases mostly wait, so all of them run side by side, whatever the number of cores.
	_ = flag.Set("test.parallel", "500")
	os.Exit(m.Run())
}

func TestSlow(t *testing.T) {
	cases := sets[*setName]
	if len(cases) == 0 {
		t.Fatalf("there is no set %q among %v", *setName, slices.Sorted(maps.Keys(sets)))
	}
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	release, err := kafkatest.Fetch(kafkatest.Version(), t.TempDir())
	must(t, err)
	shared, score := stage.NewBroker(t, release), new(replay.Score)
	t.Cleanup(func() {
		fmt.Printf("%sSet %s on Kafka %s\n%s", score.Failures(), *setName, release.Version, score.Table())
		if err := score.Check(); err != nil {
			t.Error(err)
		}
	})
	for i, c := range cases {
		t.Run(c.Kind, func(t *testing.T) {
			t.Parallel()
			broker := shared
			if c.Operators.Outage != nil {
				broker = stage.NewBroker(t, release)
			}
			time.Sleep(time.Duration(i) * stagger)
			recording := (&inquiry{Case: c, binary: binary, broker: broker, score: score}).play(t)
			if *record {
				must(t, recording.Save(filepath.Join(*output, *setName)))
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
