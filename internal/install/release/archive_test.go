package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
)

// The other kind of archive is unpacked and run by e2e/agents.
func TestZipHoldsTheDocumentsInOneFolder(t *testing.T) {
	t.Chdir("../../..")
	files, err := readAll(documents)
	var b bytes.Buffer
	if err != nil || writeZip(&b, "folder", files) != nil {
		t.Fatal("cannot pack:", err)
	}
	archive, err := zip.NewReader(bytes.NewReader(b.Bytes()), int64(b.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := fs.ReadFile(archive, "folder/docs/tools.md"); err != nil || !bytes.Contains(text, []byte("diagnose_group")) {
		t.Errorf("%v: %s", err, text)
	}
}
