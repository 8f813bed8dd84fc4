// Package golden holds generated files, and generated sections of the docs, to the code. -update rewrites them.
package golden

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite golden files and generated docs")

// File fails the test unless a file holds content.
func File(t *testing.T, path, content string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), content); diff != "" {
		t.Errorf("%s is stale; if the change is meant, run this test with -update\n%s", path, diff)
	}
}

// Section is File for the lines between <!-- name --> and the next <!-- end -->.
func Section(t *testing.T, path, name, content string) {
	t.Helper()
	opening, closing := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(read(t, path), opening)
	_, after, found := strings.Cut(rest, closing)
	if !found {
		t.Fatalf("%s has no section %s", path, name)
	}
	File(t, path, before+opening+content+closing+after)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
