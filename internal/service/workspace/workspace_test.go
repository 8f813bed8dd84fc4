package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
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
	base := t.TempDir()
	home, link := filepath.Join(base, "me"), filepath.Join(t.TempDir(), "link")
	project := filepath.Join(home, "project")
	if err := errors.Join(os.MkdirAll(project, 0o700), os.Symlink(home, link)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for dir, want := range map[string]Roots{home: nil, base: nil, link: nil, project + "/..": nil, "/": nil, project: {project}} {
		t.Chdir(dir)
		t.Setenv("CLAUDE_PROJECT_DIR", "")
		if roots := Default(); !slices.Equal(roots, want) {
			t.Errorf("in %s: got %v", dir, roots)
		}
		t.Chdir(t.TempDir())
		t.Setenv("CLAUDE_PROJECT_DIR", dir)
		if roots := Default(); !slices.Equal(roots, want) {
			t.Errorf("with the project %s: got %v", dir, roots)
		}
	}
}
