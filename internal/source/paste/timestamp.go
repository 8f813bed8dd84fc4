package paste

import (
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

// A timestamp is a line that holds a time and nothing else, as date prints it, or the header of watch.
type timestamp struct {
	at time.Time
	// dated is false where only the time of day can be read without a guess.
	dated bool
	// zoned is false where the zone is missing or a name such as CST, which several have.
	zoned bool
}

// longestTimestamp leaves room for a row of dashes on either side.
const longestTimestamp = 120

// datedLayouts are tried after commas are dropped and spaces squeezed.
var datedLayouts = []string{
	"Mon Jan 2 15:04:05 MST 2006", "Mon Jan 2 15:04:05 2006", "Mon Jan 2 3:04:05 PM MST 2006", "Mon Jan 2 15:04:05 -07 2006",
	"Mon 2 Jan 2006 15:04:05 MST", "Mon 2 Jan 2006 3:04:05 PM MST", "Mon 2 Jan 15:04:05 MST 2006", "Mon 2 Jan 2006 15:04:05 -0700",
	"Monday January 2 2006 3:04:05 PM", "Monday 2 January 2006 15:04:05",
	time.RFC3339, "2006-01-02T15:04:05-0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 MST", time.DateTime,
	"2006-01-02 15:04",
}

var (
	timeOfDay    = lazy.Regexp(`(?:^|\s)\d\d?:\d\d(:\d\d(?:\.\d+)?)?( ?[AP]M)?(?:\s|$)`)
	zoneAndYear  = lazy.Regexp(`^([A-Z]{2,4}T|UTC|MSK|[+-][\d:]+)? ?(\d{4})?$`)
	epochSeconds = lazy.Regexp(`^[12]\d{9}$`)
	watchHeader  = lazy.Regexp(`^Every [\d.,]+s: .*(?:: |  )(\S.{15,40})$`)
)

// timestampOf leaves prompts alone: the time in one is when it was drawn, not when the command ran.
func timestampOf(line string) (timestamp, bool) {
	if line = strings.TrimSpace(line); strings.HasPrefix(line, "Every ") {
		if match := watchHeader().FindStringSubmatch(line); match != nil {
			line = match[1]
		}
	}
	const mostWords = 7
	if len(line) > longestTimestamp || len(line) < len("1:02") || len(line) > 2*len("1700000000") && !strings.Contains(line, ":") ||
		strings.Count(strings.Trim(line, "#=-* "), " ") > mostWords+1 {
		return timestamp{}, false // most lines of a log end here
	}
	text := strings.Join(strings.Fields(strings.ReplaceAll(strings.Trim(line, "#=-*>[]()`:/ \t"), ", ", " ")), " ")
	if strings.Count(text, " ") >= mostWords || !strings.Contains(text, ":") && len(text) != len("1700000000") {
		return timestamp{}, false
	}
	if epochSeconds().MatchString(text) {
		seconds, _ := strconv.ParseInt(text, 10, 64)
		return timestamp{time.Unix(seconds, 0).UTC(), true, true}, true
	}
	clock := timeOfDay().FindStringSubmatchIndex(text)
	// What follows the time can only be a zone and a year. In a log, a message would.
	if clock != nil && !zoneAndYear().MatchString(text[clock[1]:]) || clock == nil && strings.Count(text, " ") > 1 {
		return timestamp{}, false
	}
	for _, layout := range datedLayouts {
		if at, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return timestamp{at, true, strings.Contains(layout, "07") || strings.Contains(text, "UTC") || strings.Contains(text, "GMT")}, true
		}
	}
	if clock == nil {
		return timestamp{}, false
	}
	layout := "15:04:05"
	if clock[2] < 0 {
		// Without seconds a person typed it, and it may be part of a sentence.
		if layout = "15:04"; strings.Contains(text[:clock[0]], " ") {
			return timestamp{}, false
		}
	}
	if clock[4] >= 0 {
		layout = "3" + layout[len("15"):] + "PM"
	}
	at, err := time.Parse(layout, strings.ReplaceAll(text[clock[0]:clock[1]], " ", ""))
	return timestamp{at: at.AddDate(observation.UndatedYear, 0, 0)}, err == nil
}

// timesOf gives each snapshot's time, or nil unless each has one of its own. A loop prints it before the table or after it.
func (r *Reader) timesOf(snapshots []*snapshot) []timestamp {
	for _, side := range []int{-1, 0} {
		var times []timestamp
		var last timestamp
		previous := -1
		for _, s := range snapshots {
			i := s.timestamps + side
			if i <= previous || i >= len(r.timestamps) || previous >= 0 && r.timestamps[i].dated != last.dated {
				break
			}
			m := r.timestamps[i]
			// Times of day that run backwards by hours have passed midnight.
			for previous >= 0 && !m.dated && last.at.Sub(m.at) > 12*time.Hour {
				m.at = m.at.AddDate(0, 0, 1)
			}
			times, previous, last = append(times, m), i, m
		}
		if len(times) == len(snapshots) {
			return times
		}
	}
	return nil
}
