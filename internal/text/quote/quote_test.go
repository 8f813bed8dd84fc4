package quote

import (
	"strings"
	"testing"
)

func TestOtherPeoplesTextStaysText(t *testing.T) {
	for _, c := range []struct{ raw, name, shell string }{
		{"orders", `"orders"`, "orders"},
		{"grüppe-😀", `"grüppe-😀"`, "'grüppe-😀'"},
		{`a"; $(reboot) 'b`, `"a\"; $(reboot) 'b"`, `'a"; $(reboot) '"'"'b'`},
		{"a\n\x1b[2J\u202e\xff", `"a\n\x1b[2J\u202e\xff"`, "'<name with unprintable characters>'"},
	} {
		if Name(c.raw) != c.name || Shell(c.raw) != c.shell {
			t.Errorf("%q: got %s and %s", c.raw, Name(c.raw), Shell(c.raw))
		}
	}
	if got := Text(strings.Repeat("é", 5000)); got != strings.Repeat("é", maxRunes)+"…" {
		t.Errorf("long text is not capped: %d bytes", len(got))
	}
}
