package render

import "testing"

func TestShort(t *testing.T) {
	for n, want := range map[int64]string{0: "0", 999: "999", 1000: "1k", 54_349: "54.3k", 999_999: "1M", 1_250_000_000: "1.25G"} {
		if got := Short(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}
