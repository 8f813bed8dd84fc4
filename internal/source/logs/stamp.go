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

// headLength is how far into a plain line its time may stand, after a pod's name or a level.
const headLength = 120

// timeKeys are those of the common JSON layouts: ECS, Logstash, KafkaJS, Docker, zap, Log4j, Python, Serilog, Fluent Bit and GELF.
var timeKeys = []string{`"@timestamp":`, `"timestamp":`, `"time":`, `"ts":`, `"timeMillis":`, `"epochSecond":`, `"asctime":`, `"@t":`, `"date":`}

// stampOf finds when a line was written. It does not look where a payload may stand.
func stampOf(line string) (time.Time, clock) {
	head := line[:min(len(line), headLength)]
	object := strings.IndexByte(head, '{')
	if object >= 0 {
		head = head[:object]
	}
	if before, _, thrown := strings.Cut(head, "Exception"); thrown && !strings.ContainsAny(before, "0123456789") {
		return time.Time{}, noClock
	}
	if at, c := clockIn(head); c != noClock {
		return at, c
	}
	if fields := strings.SplitN(head, "|", 3); len(fields) == 3 && strings.Contains(fields[0], "%") {
		return epochOf(fields[1]) // librdkafka
	}
	// Only a pod's or a service's name may stand before a JSON line.
	if object < 0 || strings.Count(strings.TrimRight(head, " |"), " ") > 0 {
		return time.Time{}, noClock
	}
	for _, key := range timeKeys {
		if _, value, found := strings.Cut(line, key); found {
			value = strings.TrimLeft(value[:min(len(value), headLength)], ` "`)
			if at, c := epochOf(value[:len(value)-len(strings.TrimLeft(value, "0123456789.eE+"))]); c != noClock {
				return at, c
			}
			value, _, _ = strings.Cut(value, `"`)
			if at, c := clockIn(value); c != noClock {
				return at, c
			}
		}
	}
	return time.Time{}, noClock
}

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

// clockIn reads the first time of day, with the date before it and the zone after it where they are in ISO's order.
func clockIn(text string) (time.Time, clock) {
	at := 0
	for at < len(text) && !shaped(text[at:], "00:00:00") {
		at++
	}
	if at >= len(text) {
		return time.Time{}, noClock
	}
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
	if !shaped(date, "0000-00-00") && !shaped(date, "0000/00/00") {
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

func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
