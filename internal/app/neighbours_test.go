package app

import (
	"testing"
	"time"
)

func TestAListingServesForAsLongAsTheTroubleHadLasted(t *testing.T) {
	for name, c := range map[string]struct {
		// listed and began are minutes ago.
		listed, began float64
		watches, want bool
	}{
		"it is fresh":                   {0.5, 0.6, true, true},
		"the trouble came after it":     {0.5, 0.2, false, false},
		"the trouble was young":         {2, 2.5, false, false},
		"the trouble was old":           {2, 30, false, true},
		"a watch has the time to renew": {2, 30, true, false},
		"it is too old for any":         {6, 30, false, false},
	} {
		ago := func(minutes float64) time.Time { return time.Now().Add(-time.Duration(minutes * float64(time.Minute))) }
		if got := (&listing{at: ago(c.listed)}).serves(ago(c.began), c.watches); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
