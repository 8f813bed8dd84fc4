package configfile

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "kafkalag/internal/testkit/seeded"
	"kafkalag/internal/text/properties"
)

func diffOf(name, text string, changes []Change) (string, error) {
	f, err := Parse(name, []byte(text))
	edited := f
	for i := 0; err == nil && i < len(changes); i++ {
		edited, err = edited.With(changes[i])
	}
	if err != nil {
		return "", err
	}
	diff, _ := f.Diff(edited)
	return diff, nil
}

// patched applies the diff with git, from a subfolder of a repository.
func patched(t rapid.TB, repository, name, before string, changes []Change) (after, diff string) {
	diff, err := diffOf(name, before, changes)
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
		old, _ := properties.Parse([]byte(before))
		want := old.Values()
		want["max.poll.records"], want["heartbeat.interval.ms"] = "80", "3"
		delete(want, "session.timeout.ms")
		updated, _ := properties.Parse([]byte(after))
		if diff := cmp.Diff(want, updated.Values()); diff != "" {
			t.Fatal(diff)
		}
		if again, _ := diffOf("consumer.properties", after, changes); again != "" {
			t.Fatalf("a second run changes more:\n%s", again)
		}
	})
}

func TestEditsKeepTheSyntaxWhole(t *testing.T) {
	repository := newRepository(t)
	remove, add := Change{Key: "a.timeout", Remove: true}, Change{Key: "a.interval", Value: "5", Leaf: "interval"}
	for _, c := range []struct {
		name, before string
		change       Change
		want         string
	}{
		{"a.json", "{\n \"x\": 1,\n \"a.timeout\": 2\n}", remove, "{\n \"x\": 1\n}"},
		{"a.json", `{"a.timeout": 2, "x": 1}`, remove, `{"x": 1}`},
		{"a.json", `{"a": {}}`, add, `{"a": {"interval": "5"}}`},
		{"a.yaml", "a: {timeout: 2}\n", add, "a: {interval: \"5\", timeout: 2}\n"},
		{"a.yaml", "a:\nb: 1\n", add, "a.interval: 5\na:\nb: 1\n"},
		{"a.yaml", "a:\n  interval:\n    7\n", add, "a:\n  interval:\n    5\n"},
		{"a.yaml", "a:\n  interval: >-\n    7\nb: 1\n", add, "a:\n  interval: 5\nb: 1\n"},
		{"a.yaml", "größe: é\na: {ü: 1, interval: 7}\n", add, "größe: é\na: {ü: 1, interval: 5}\n"},
		{"a.py", "c = {\n  'x': 1,  # why\n  'a.timeout': 2\n}\n", remove, "c = {\n  'x': 1,  # why\n}\n"},
		{"A.java", "Object m = Map.of(\n  \"x\", 1,\n  \"a.timeout\", 2);\n", remove, "Object m = Map.of(\n  \"x\", 1);\n"},
	} {
		if after, _ := patched(t, repository, c.name, c.before, []Change{c.change}); after != c.want {
			t.Errorf("%q became %q, want %q", c.before, after, c.want)
		}
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a.timeout=1\r\n")
	for _, c := range []struct{ name, text, want string }{
		{"a.properties", utf16, "UTF-16"},
		{"a.yaml", "a.timeout: &t 1\nb: *t\n", "anchor"},
		{"a.yaml", "b: &t 1\na.timeout: *t\n", "anchor"},
		{"a.js", "f({ 'a.timeout': slow\n  ? 1 : 2 })", "computes"},
		{"a.py", "c['a.timeout'] = 1 + \\\n  extra\n", "computes"},
		{"a.py", "c = {'a.timeout': f'{n}'}\n", "computes"},
	} {
		if _, err := diffOf(c.name, c.text, []Change{{Key: "a.timeout", Value: "5"}}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

// TestAnyTextIsSafe damages real files. Whatever is left must parse or be refused, and take or refuse any change.
func TestAnyTextIsSafe(t *testing.T) {
	samples := map[string]string{
		"a.properties": "spring.a.timeout=1\\\n 2\n#---\nb : 2\n",
		"a.env":        "A_TIMEOUT='1' # c\nexport B=\"2\n\"\n",
		"a.json":       `{"a": {"timeout": "1", "b": [1, {}]}, "env": [{"name": "A", "value": "1"}]}`,
		"a.yaml":       "kind: ConfigMap\ndata:\n  a.yml: |\n    a: &x {timeout: 1}\n    b: *x\n  a.properties: |\n    a=1\n---\nenv:\n- A_TIMEOUT=1\n- name: B\n  value: '2'\n",
		"a.java":       `p.put(C.A_TIMEOUT_CONFIG, "1"); Map.of("b", 2); // c` + "\nint X = 5;",
		"a.py":         "c = {'a.timeout': 1,\n 'b': f(x=2)}\nc['d'] = X\n",
		"a.go":         "f(kgo.Timeout(1), C{A: 2})\nc.A.B = `x`\n",
	}
	for name, sample := range samples {
		rapid.Check(t, func(t *rapid.T) {
			text := sample
			for range rapid.IntRange(1, 3).Draw(t, "cuts") {
				from := rapid.IntRange(0, len(text)).Draw(t, "from")
				to := min(len(text), from+rapid.SampledFrom([]int{0, 1, 3, 99}).Draw(t, "length"))
				text = text[:from] + rapid.SampledFrom([]string{"", "\n", "\r", " ", "\xff", `"`, "\\", ":", "=", ",", "#", "- ", "? ", "!!str "}).Draw(t, "insert") + text[to:]
			}
			f, err := Parse(name, []byte(text))
			for i := 0; err == nil && i < len(f.Sections); i++ {
				changes := []Change{{Section: i, Key: "a.interval", Value: "5"}}
				for _, e := range f.Sections[i].Entries {
					changes = append(changes, Change{Section: i, Key: e.Key, Value: "5"}, Change{Section: i, Key: e.Key, Remove: true})
				}
				for _, c := range changes {
					if edited, err := f.With(c); err == nil && c.Remove && edited.Sections[i].Last(c.Key) != nil {
						t.Fatalf("%q still has %q", edited.Text, c.Key)
					}
				}
			}
		})
	}
}

func TestTOMLWithCarriageReturnsForLineEnds(t *testing.T) {
	f, err := Parse("a.toml", []byte("# ours\r[kafka]\rgroup = 'g'\r"))
	if err != nil {
		t.Fatal(err)
	}
	if e := f.Sections[0].Last("kafka.group"); e == nil || e.Value != "g" || e.Line != 3 {
		t.Errorf("got %+v", e)
	}
}
