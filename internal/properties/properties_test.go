package properties

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "kafkalag/internal/seeded"
)

func TestParseReadsAsJavaDoes(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a=1\r\n")
	for text, want := range map[string]map[string]string{
		"a=1\nb : 2\n  c\t3 \nd\n":      {"a": "1", "b": "2", "c": "3", "d": ""},
		"\ufeffa=1\r\nb=2\rc=3":         {"a": "1", "b": "2", "c": "3"},
		"a=1\na=2\n":                    {"a": "2"},
		"a=x,\\\r\n   y\r\nb=2":         {"a": "x,y", "b": "2"},
		"max.\\\n poll=1\n":             {"max.poll": "1"},
		"# a=1 \\\nb=2\n! c=3\n":        {"b": "2"},
		"a=C:\\\\\nb=\\u0041 # kept\n":  {"a": `C:\`, "b": "A # kept"},
		"a=x\\\n# not a comment\nb=1\\": {"a": "x# not a comment", "b": "1"},
		"=====\na=${a}\n":               {"": "====", "a": "${a}"},
		"# caf\xe9\na=1\n":              {"a": "1"},
		utf16:                           {"a": "1"},
	} {
		f, err := Parse([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff(want, f.Values()); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestParseNamesTheLineAndNeverQuotesIt(t *testing.T) {
	_, err := Parse([]byte("a=1\nstore=C:\\users\\canary\n"))
	if err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "canary") {
		t.Errorf("got %v", err)
	}
}

// patched applies the diff with git, from a subfolder of a repository.
func patched(t rapid.TB, repository, name, before string, changes []Change) (after, diff string) {
	f, err := Parse([]byte(before))
	if err == nil {
		diff, err = f.Diff(name, changes)
	}
	if err != nil {
		t.Fatalf("%q: %v", before, err)
	}
	path := filepath.Join(repository, "service", name)
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	git := exec.Command("git", "-c", "core.autocrlf=false", "apply", "--unidiff-zero", "--allow-empty")
	git.Dir, git.Stdin = filepath.Dir(path), strings.NewReader(diff)
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%s\n%q\n%s", out, before, diff)
	}
	data, _ := os.ReadFile(path)
	return string(data), diff
}

func newRepository(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	if err := exec.Command("git", "init", "-q", dir).Run(); err != nil || os.Mkdir(filepath.Join(dir, "service"), 0o700) != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDiffChangesOnlyWhatItMust(t *testing.T) {
	repository := newRepository(t)
	changes := []Change{{Key: "max.poll.records", Value: "80"}}
	for before, want := range map[string]string{
		"": "max.poll.records=80\n",
		"\ufeff  max.poll.records : 500\r\n# End": "\ufeff  max.poll.records : 80\r\n# End",
		"max.poll.records=1\nmax.poll.records 2":  "max.poll.records=1\nmax.poll.records 80",
		"max.poll.records=5\\\n  00\nx=1\n":       "max.poll.records=80\nx=1\n",
		"group.id = a\r\ndb.password=canary":      "group.id = a\r\nmax.poll.records = 80\r\ndb.password=canary",
		"\ufeffpwd=canary\n":                      "\ufeffpwd=canary\nmax.poll.records=80\n",
		"db.password=canary":                      "max.poll.records=80\ndb.password=canary",
		"# caf\xe9\ngroup.id=a":                   "# caf\xe9\ngroup.id=a\nmax.poll.records=80",
	} {
		for _, name := range []string{"consumer.properties", "my app.properties", "größe.properties"} {
			if after, _ := patched(t, repository, name, before, changes); after != want {
				t.Errorf("%q became %q, want %q", before, after, want)
			}
		}
	}
}

func TestDiffAppliesAndShowsNoSecret(t *testing.T) {
	repository := newRepository(t)
	lines := []string{
		"", "# A comment", "group.id=orders", "max.poll.records=500", "  max.poll.records : 7", "session.timeout.ms 9000", "fetch.min.bytes=\\\n  1",
		"ssl.key.password=canary", "# old.password=canary", "stripe=canary", "db.url=postgres://u:canary@db/x", "#   canary9+QUJD/RUZH",
		"sasl.jaas.config=Module required \\\n  username=\"u\" \\\n  password=\"canary\";", "# The password is canary",
	}
	rapid.Check(t, func(t *rapid.T) {
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		before := rapid.SampledFrom([]string{"", "\ufeff#" + newline}).Draw(t, "mark") +
			strings.ReplaceAll(strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 12).Draw(t, "lines"), "\n"), "\n", newline)
		changes := []Change{{Key: "max.poll.records", Value: "80"}, {Key: "heartbeat.interval.ms", Value: "3"}, {Key: "session.timeout.ms", Remove: true}}
		after, diff := patched(t, repository, "consumer.properties", before, changes)
		if strings.Contains(diff, "canary") {
			t.Fatalf("the diff shows a secret:\n%s", diff)
		}
		old, _ := Parse([]byte(before))
		want := old.Values()
		want["max.poll.records"], want["heartbeat.interval.ms"] = "80", "3"
		delete(want, "session.timeout.ms")
		updated, _ := Parse([]byte(after))
		if diff := cmp.Diff(want, updated.Values()); diff != "" {
			t.Fatal(diff)
		}
		if again, _ := updated.Diff("consumer.properties", changes); again != "" {
			t.Fatalf("a second run changes more:\n%s", again)
		}
	})
}
