package app

import (
	"strings"
	"time"

	"kafkalag/internal/text/ref"
)

// moment is zero where the present is meant.
func (a DiagnoseArgs) moment(now time.Time) (time.Time, error) {
	text := strings.TrimSpace(a.At)
	if text == "" {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if ago, notDuration := time.ParseDuration(text); notDuration == nil {
		at, err = now.Add(-ago), nil
	}
	switch present := now.UTC().Format(time.RFC3339); {
	case err != nil || at.Unix() <= 0:
		return time.Time{}, ref.Errorf("%s must be a time in RFC 3339, such as %s, or a duration ago, such as 20m or 1h30m", ref.At, present)
	case at.After(now):
		return time.Time{}, ref.Errorf("%s must be in the past: it is now %s, and a duration such as 20m counts back from now", ref.At, present)
	case a.WindowSeconds != nil && *a.WindowSeconds > 0:
		return time.Time{}, ref.Errorf("a past time cannot be watched; leave out %s or %s", ref.At, ref.WindowSeconds)
	}
	return at.UTC().Truncate(time.Millisecond), nil
}
