package scenario

import (
	"testing"
	"time"
)

func TestPauses(t *testing.T) {
	const s = time.Second
	pauses := Pauses{{At: 10 * s, Length: 10 * s}, {At: 30 * s, Length: 20 * s, Speed: 0.25}}
	for name, c := range map[string]struct{ got, want time.Duration }{
		"a job before them":        {pauses.Finish(0, 9*s), 9 * s},
		"a job across the freeze":  {pauses.Finish(8*s, 3*s), 21 * s},
		"a job at a quarter speed": {pauses.Finish(32*s, 2*s), 40 * s},
		"a job across both":        {pauses.Finish(0, 35*s), 60 * s},
		"lost to both":             {pauses.Lost(0, 60*s), 25 * s},
		"lost to parts of both":    {pauses.Lost(15*s, 34*s), 8 * s},
		"thawed from the freeze":   {pauses.Thawed(12 * s), 20 * s},
		"slow is not frozen":       {pauses.Thawed(35 * s), 35 * s},
		"reached while frozen":     {pauses.Reached(19 * s), 10 * s},
		"reached while slow":       {pauses.Reached(38 * s), 32 * s},
		"reached afterwards":       {pauses.Reached(50 * s), 50 * s},
	} {
		if c.got != c.want {
			t.Errorf("%s: %s, want %s", name, c.got, c.want)
		}
	}
}
