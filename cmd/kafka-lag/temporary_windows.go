package main

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createTemporary gives a file that Windows deletes when it is closed, so that not even a kill leaves it behind.
func createTemporary() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "kafka-lag-input-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
