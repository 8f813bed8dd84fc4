package app

import "testing"

func TestAFrameIsFoundOnlyWhereOneFileFits(t *testing.T) {
	for _, v := range []struct {
		name  string
		paths []string
		want  string
	}{
		{"shop/Rates.java", []string{"a/src/shop/Rates.java", "a/src/workshop/Rates.java"}, "a/src/shop/Rates.java"},
		{"library/Rates.java", []string{"a/src/shop/Rates.java"}, ""},
		{"/build/cmd/worker/main.go", []string{"cmd/api/main.go", "cmd/worker/main.go"}, "cmd/worker/main.go"},
		{"worker.py", []string{"a/worker.py", "b/worker.py"}, ""},
	} {
		if got := sameFile(v.name, v.paths); got != v.want {
			t.Errorf("%s: want %q, got %q", v.name, v.want, got)
		}
	}
}
