package service

import (
	"io/fs"
	"testing"

	"kafkalag/internal/service/workspace"
)

// The error is handed in, since no permission stops a test that runs as root.
func TestWhatCannotBeOpenedMayConfigureAConsumer(t *testing.T) {
	root := t.TempDir()
	for cause, want := range map[error]bool{fs.ErrPermission: true, fs.ErrNotExist: false} {
		r, err := Scan(t.Context(), workspace.Roots{root})
		if err != nil {
			t.Fatal(err)
		}
		r.noteUnread(workspace.File{Root: root, Path: "billing"}, cause)
		if unread := r.Unread([]string{root}); len(unread) != 1 || unread[0].MayConfigure != want {
			t.Errorf("%v: got %+v", cause, unread)
		}
	}
}
