// Package programs holds groups of the programs that people run, at their defaults, healthy and faulty. Without tags it replays their
// recordings. With them it runs the programs on three brokers, which takes about 15 minutes on an idle machine:
//
//	go test -tags kafka,slow ./e2e/programs -run Live -count=1 -timeout 30m -v [-groups PATTERN] [-record]
package programs

import (
	"flag"
	"path/filepath"
	"slices"
	"testing"

	"kafkalag/diagnose"
	"kafkalag/internal/testkit/recording"
)

var recordings = flag.String("recordings", "testdata/recordings", "the folder of the captures")

func nameOf(c Case, seen view) string {
	if c.further() {
		return "further/" + c.Group + "." + string(seen)
	}
	return c.Group + "." + string(seen)
}

func pathOf(name string) string { return filepath.Join(*recordings, name+".json.gz") }

func TestRecordings(t *testing.T) {
	var names []string
	for _, c := range cases {
		for _, seen := range c.views() {
			name := nameOf(c, seen)
			names = append(names, name)
			t.Run(name, func(t *testing.T) {
				v := diagnose.Diagnose(recording.LoadCapture(t, pathOf(name)))
				err := c.Truth.judge(v, seen)
				t.Log(c.Truth)
				t.Log(outline(v))
				switch listed := slices.Contains(notYetRight, name); {
				case err != nil && listed:
					t.Log("not yet right:", err)
				case err != nil:
					t.Error(err)
				case listed:
					t.Error("it is right now; take it out of notYetRight")
				}
			})
		}
	}
	for _, name := range notYetRight {
		if !slices.Contains(names, name) {
			t.Errorf("notYetRight lists %s, which is no recording", name)
		}
	}
}
