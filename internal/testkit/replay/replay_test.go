package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// recordings has a folder for each set of the slow suite.
const recordings = "../../../diagnose/testdata/slow"

func TestReplay(t *testing.T) {
	sets, err := os.ReadDir(recordings)
	if len(sets) == 0 {
		t.Fatal("there are no sets of recordings:", err)
	}
	for _, set := range sets {
		t.Run(set.Name(), func(t *testing.T) {
			all, err := LoadSet(filepath.Join(recordings, set.Name()))
			if err != nil {
				t.Fatal(err)
			}
			var score Score
			for _, r := range all {
				r.grade(&score)
			}
			fmt.Print(score.Failures(), score.Table())
			if err := score.Check(); err != nil {
				t.Error(err)
			}
		})
	}
}

func (r *Recording) grade(score *Score) {
	for _, m := range r.Moments {
		answer, _ := r.Diagnose(m)
		score.Add(r.Judge(m.Age, m.View, answer))
		if m.View == Full && r.ScoresPastLag() {
			grade, why := r.JudgePastLag(r.PastLag(m))
			score.Add(Result{Kind: r.Scenario.Kind, Age: m.Age, View: PastLag, Grade: grade, Why: why})
		}
	}
}
