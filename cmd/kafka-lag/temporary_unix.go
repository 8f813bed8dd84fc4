//go:build !windows

package main

import "os"

// createTemporary gives a file with no name, so that not even a kill leaves it behind.
func createTemporary() (*os.File, error) {
	file, err := os.CreateTemp("", "kafka-lag-input-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
