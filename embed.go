// Package kafkalag holds what is embedded from the root of the repository, which no other folder can reach.
package kafkalag

import _ "embed"

// Skill is the text of SKILL.md.
//
//go:embed SKILL.md
var Skill string
