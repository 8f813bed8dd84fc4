package connection

import (
	"crypto/sha256"

	"kafkalag/internal/service/workspace"
)

// A Fingerprint changes when the client properties file does, so that a kept connection is not used against the operator's new settings.
type Fingerprint [sha256.Size]byte

// Fingerprint is that of an empty file where there is none to read. Route then says why.
func (s Settings) Fingerprint() Fingerprint {
	text, _ := readSmallFile(workspace.ExpandHome(s.CommandConfig))
	return sha256.Sum256(text)
}
