package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestCaptureNeverOverwritesSilently(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	const capture = "capture ahead --window-seconds 0 "
	file := filepath.Join(p.folder, "out.json")
	noError(t, os.WriteFile(file, []byte("mine"), 0o600))
	p.expect(capture+"-o out.json", 3, `"out.json" exists.*--force`)
	p.expect("capture nobody --force -o out.json", 3, `no group`)
	p.expect(capture+"--offline --force -o out.json", 3, `--offline`)
	if kept, _ := os.ReadFile(file); string(kept) != "mine" {
		t.Errorf("a capture that failed left %q", kept)
	}
	p.expect(capture+"-o none/out.json", 3, `there is no folder`)
	p.expect(capture+"--force -o .", 3, `is a folder`)
	p.expect("capture", 3, `name a group`)

	p.expect(capture+"--force -o out.json", 0, `out.json`)
	p.expect("offline --offline out.json", 2, `commit-past-end`)
	p.expect(capture+"-o -", 0, `^\{\s+"format": "kafka-lag-capture",\s+"version": 1,`)
	p.expect(capture, 0, `ahead-\d{8}T\d{6}Z.capture.json`)
	if left, _ := os.ReadDir(p.folder); len(left) != 2 {
		t.Errorf("want two captures and no partial file: %v", left)
	}
}

func TestAGroupCannotChooseWhereItsCaptureGoes(t *testing.T) {
	if name := captureName("-../a\\b\x1b", time.Unix(0, 0)); name != "___a_b_-19700101T000000Z.capture.json" {
		t.Error(name)
	}
}
