package ref

import (
	"errors"
	"io"
	"testing"
)

func TestOnlyReferencesFollowTheAudience(t *testing.T) {
	err := Errorf("group %s: %w", "tune_consumer", Errorf("%w; run %s with %s", io.EOF, TuneConsumer, ConfigPath))
	for to, want := range map[Audience]string{
		Agent:  "group tune_consumer: EOF; run tune_consumer with config_path",
		Person: "group tune_consumer: EOF; run `kafka-lag tune` with --config-path",
	} {
		if got := to.Sprintf("%v", err); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Error("the cause is lost")
	}
}
