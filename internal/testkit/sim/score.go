package sim

// A Score counts verdicts.
type Score struct {
	Right, Miss, Wrong, Unseen int
	// Sure, FalseOK and Alternative are among the Wrong.
	Sure, FalseOK, Alternative int
	FalsePass                  int
	Sized, SizedRight          int
}

// Add counts one verdict.
func (s *Score) Add(v Verdict) {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	count(&s.Right, v.Outcome == Right)
	count(&s.Miss, v.Outcome == Miss)
	count(&s.Wrong, v.Outcome == Wrong)
	count(&s.Unseen, v.Outcome == Unseen)
	count(&s.Sure, v.Sure)
	count(&s.FalseOK, v.FalseOK)
	count(&s.Alternative, v.Alternative)
	count(&s.FalsePass, v.FalsePass)
	count(&s.Sized, v.Sized)
	count(&s.SizedRight, v.SizedRight)
}

// Scored leaves out the answers whose view could not have shown the fault.
func (s Score) Scored() int { return s.Right + s.Miss + s.Wrong }

// Percent gives a count as a share of the answers scored.
func (s Score) Percent(count int) float64 { return 100 * float64(count) / float64(max(1, s.Scored())) }
