package scenario

import (
	"math"
	"testing"
	"time"
)

func TestWritten(t *testing.T) {
	bursts := &Bursts{Period: time.Minute, Length: 10 * time.Second}
	for name, c := range map[string]struct {
		producer Producer
		from, to time.Duration
		want     float64
	}{
		"steady":           {Producer{Rate: 2}, -time.Minute, time.Minute, 240},
		"half a burst":     {Producer{Rate: 2, Bursts: bursts}, 0, 5 * time.Second, 60},
		"between bursts":   {Producer{Rate: 2, Bursts: bursts}, -50 * time.Second, 0, 0},
		"a whole wave":     {Producer{Rate: 2, Wave: &Wave{time.Minute, 1}}, time.Second, 61 * time.Second, 120},
		"a step, and stop": {Producer{Rate: 2, Steps: []Step{{10 * time.Second, 3}, {20 * time.Second, 0}}}, 0, time.Minute, 80},
	} {
		if got := c.producer.Written(c.from, c.to); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%s: %v records, want %v", name, got, c.want)
		}
	}
}

func TestScalingLeavesTheOriginal(t *testing.T) {
	s := Scenario{
		Topics: []Topic{{Producer: Producer{Rate: 6, Wave: &Wave{Period: time.Minute}}}},
		Work:   Work{PerRecord: time.Second, Seek: &Seek{At: time.Minute, Records: 5}},
	}
	scaled := s.Stretched(2).Multiplied(10)
	if p := scaled.Topics[0].Producer; p.Rate != 30 || p.Wave.Period != 2*time.Minute {
		t.Errorf("scaled producer: %+v", p)
	}
	if w := scaled.Work; w.PerRecord != 200*time.Millisecond || *w.Seek != (Seek{At: 2 * time.Minute, Records: 50}) {
		t.Errorf("scaled work: %+v", w)
	}
	if s.Topics[0].Producer.Rate != 6 || s.Work.Seek.Records != 5 {
		t.Errorf("the original changed: %+v", s)
	}
}
