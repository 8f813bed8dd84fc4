// Package words writes numbers the way that summaries and evidence say them.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count gives "1 member" or "50,000 records".
func Count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

// Number groups the thousands of a large number and keeps three digits of a small one.
func Number[N int | int64 | float64](n N) string {
	if x := float64(n); math.Abs(x) < 100 {
		return strconv.FormatFloat(Round(x), 'f', -1, 64)
	}
	return humanize.Comma(int64(math.Round(float64(n))))
}

// Round keeps three significant digits, or all that stand before the point.
func Round(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow(10, max(0, 2-math.Floor(math.Log10(math.Abs(x)))))
	return math.Round(x*scale) / scale
}

// Rate gives "120 records/s".
func Rate(perSecond float64) string {
	if Round(perSecond) == 1 {
		return "1 record/s"
	}
	return Number(perSecond) + " records/s"
}

// Duration picks the unit in which a person would say d.
func Duration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return humanize.FtoaWithDigits(d.Round(100*time.Millisecond).Seconds(), 1) + " s"
	case d < 10*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return humanize.FtoaWithDigits(d.Hours(), 1) + " h"
	}
	return humanize.FtoaWithDigits(d.Hours()/24, 1) + " days"
}

// When gives a past time on the clock and as an age: "at 06:49:10 UTC (12 min ago)". One of another day has its date.
func When(at, now time.Time) string {
	layout := "15:04:05 UTC"
	if at.UTC().Format(time.DateOnly) != now.UTC().Format(time.DateOnly) {
		layout = "2006-01-02 15:04 UTC"
	}
	return fmt.Sprintf("at %s (%s ago)", at.UTC().Format(layout), Duration(now.Sub(at)))
}

// Between is When for what happened at some time from one sample to the next.
func Between(from, to, now time.Time) string {
	return "between two samples, " + strings.TrimPrefix(When(from, now), "at ") + " and " + strings.TrimPrefix(When(to, now), "at ")
}

// Millis gives a timeout as it is written in a config file: "8000 ms".
func Millis(d time.Duration) string {
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

// Series gives "a, b and c", and counts the items that follow the first few.
func Series(items []string, few int) string {
	if len(items) > few {
		items = append(items[:few:few], Number(len(items)-few)+" more")
	}
	return english.WordSeries(items, "and")
}

// Either gives "a, b or c".
func Either(items []string) string { return english.WordSeries(items, "or") }
