package logs

import (
	"math"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/observation"
)

// A clock is how much of a time a log writes.
type clock int

const (
	noClock clock = iota
	// timeOfDay is also for dates in which day and month cannot be told apart.
	timeOfDay
	localTime
	zonedTime
	clocks
)

// epochOf takes seconds, or any thousandth of them, by their size.
func epochOf(text string) (time.Time, clock) {
	const earliest, latest = 1e9, 1e10
	seconds, err := strconv.ParseFloat(text, 64)
	for range 3 {
		if seconds >= latest {
			seconds /= 1000
		}
	}
	if err != nil || !(seconds >= earliest && seconds < latest) {
		return time.Time{}, noClock
	}
	return time.UnixMilli(int64(math.Round(seconds * 1000))).UTC(), zonedTime
}

// timeIn reads the first time, and says where the word that holds it ends.
func timeIn(text string) (_ time.Time, _ clock, end int) {
	if at := strings.IndexByte(text, '|'); at >= 0 && shaped(text[at:], "|0000000000.000|") { // librdkafka
		t, c := epochOf(nameAt(text[at+1:]))
		return t, c, at + len("|0000000000.000|")
	}
	for at := max(0, strings.IndexByte(text, ':')-len("00")); at < len(text); at++ {
		if isDigit(text[at]) && shaped(text[at:], "00:00:00") {
			t, c := clockAt(text, at)
			for at < len(text) && text[at] > ' ' && text[at] != '|' {
				at++
			}
			return t, c, at
		}
	}
	return time.Time{}, noClock, 0
}

// clockAt reads a time of day, with the date before it and the zone after it where they are in ISO's order.
func clockAt(text string, at int) (time.Time, clock) {
	hour, minute, second := digits(text[at:at+2]), digits(text[at+3:at+5]), digits(text[at+6:at+8])
	if hour > 23 || minute > 59 || second > 60 {
		return time.Time{}, noClock
	}
	rest, millis := text[at+8:], 0
	if shaped(rest, ".000") || shaped(rest, ",000") {
		millis, rest = digits(rest[1:4]), rest[1:]
	}
	rest = strings.TrimPrefix(strings.TrimLeft(rest, ".0123456789"), " ")
	if afternoon := strings.HasPrefix(rest, "PM"); afternoon || strings.HasPrefix(rest, "AM") {
		if hour %= 12; afternoon {
			hour += 12
		}
	}
	const dateLength = len("2006-01-02T")
	date := text[max(0, at-dateLength):at]
	if !shaped(date, "0000-00-00") && !shaped(date, "0000/00/00") && !shaped(date, "0000.00.00") {
		return time.Date(observation.UndatedYear, 1, 1, hour, minute, second, millis*1e6, time.UTC), timeOfDay
	}
	t := time.Date(digits(date[:4]), time.Month(digits(date[5:7])), digits(date[8:10]), hour, minute, second, millis*1e6, time.UTC)
	if strings.HasPrefix(rest, "Z") || strings.HasPrefix(rest, "UTC") {
		return t, zonedTime
	}
	if zone := strings.TrimLeft(rest, "+-"); len(zone) == len(rest)-1 && (shaped(zone, "00:00") || shaped(zone, "0000")) {
		ahead := time.Duration(60*digits(zone[:2])+digits(strings.TrimPrefix(zone[2:], ":")[:2])) * time.Minute
		if rest[0] == '-' {
			ahead = -ahead
		}
		return t.Add(-ahead), zonedTime
	}
	return t, localTime
}

// shaped reports whether text begins like shape, in which 0 is any digit.
func shaped(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if shape[i] == '0' && text[i]-'0' > 9 || shape[i] != '0' && text[i] != shape[i] {
			return false
		}
	}
	return true
}

func digits(text string) (n int) {
	for i := range len(text) {
		n = 10*n + int(text[i]-'0')
	}
	return n
}
