package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	secret := filepath.Join(outside, "secret")
	if err := errors.Join(
		os.Mkdir(at("conf"), 0o700), os.WriteFile(at("conf/a"), []byte("a"), 0o600), os.WriteFile(secret, []byte("s"), 0o600),
		os.WriteFile(at("big"), make([]byte, MaxFileSize+1), 0o600),
		os.Symlink(at("conf/a"), at("inner")), os.Symlink(secret, at("outer")), os.Symlink(outside, at("door")), os.Symlink(root, filepath.Join(outside, "link")),
	); err != nil {
		t.Fatal(err)
	}
	for _, roots := range []Roots{{root}, {filepath.Join(outside, "link")}} {
		for _, path := range []string{"conf/a", "./conf/../conf/a", "inner", at("conf/a")} {
			if file, err := roots.Read(path); err != nil || file.Path != "conf/a" || string(file.Data) != "a" {
				t.Errorf("%s: got %+v, %v", path, file, err)
			}
		}
	}
	for path, want := range map[string]string{
		secret: "outside the workspace", "outer": "outside the workspace", "door/secret": "outside the workspace", "../x": "outside the workspace",
		"nothing": "there is no file", "conf": "a folder", "big": "1 MB",
	} {
		if _, err := (Roots{root}).Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestDefault(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	for dir, want := range map[string]int{home: 0, "/": 0, t.TempDir(): 1} {
		t.Chdir(dir)
		if roots := Default(); len(roots) != want {
			t.Errorf("in %s: got %v", dir, roots)
		}
	}
	t.Setenv("CLAUDE_PROJECT_DIR", "project")
	if roots := Default(); len(roots) != 1 || roots[0] != "project" {
		t.Errorf("got %v", roots)
	}
}
