package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAdmitFindsTheProject(t *testing.T) {
	top, _ := resolve(t.TempDir())
	for _, name := range []string{"here/a.yml", "repo/.git/HEAD", "repo/conf/b.yml", "repo/svc/pom.xml", "repo/svc/src/c.yml"} {
		path := filepath.Join(top, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	t.Chdir(filepath.Join(top, "here"))
	for name, want := range map[string]string{"a.yml": "a.yml", "../repo/conf/b.yml": "conf/b.yml", "../repo/svc/src/c.yml": "src/c.yml"} {
		inputs := Inputs{Roots: Roots{"."}}
		path, err := inputs.Admit(name)
		if err != nil {
			t.Fatal(err)
		}
		if file, err := inputs.Roots.Read(path); err != nil || file.Path != want {
			t.Errorf("%s: got %s, %v", name, file.Path, err)
		}
	}
	if _, err := new(Inputs).Admit("gone.yml"); err == nil || !strings.HasPrefix(err.Error(), `cannot read "gone.yml": `) {
		t.Errorf("got %v", err)
	}
}
