package tools

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

type momentArg struct {
	At string `json:"at,omitempty" jsonschema_description:"For a post-mortem: diagnose as of this past moment. RFC 3339, or a duration ago such as 20m."`
}

// moment is zero where the present is meant.
func (a momentArg) moment(now time.Time, window windowArg) (time.Time, error) {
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
		return time.Time{}, fmt.Errorf("at must be a time in RFC 3339, such as %s, or a duration ago, such as 20m or 1h30m", present)
	case at.After(now):
		return time.Time{}, fmt.Errorf("at must be in the past: it is now %s, and a duration such as 20m counts back from now", present)
	case window.WindowSeconds != nil && *window.WindowSeconds > 0:
		return time.Time{}, errors.New("at must be left out to watch: a past moment cannot be watched")
	}
	return at.UTC().Truncate(time.Millisecond), nil
}
