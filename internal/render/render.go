// Package render reads a tool's result for people. It holds what the terminal and the report both say, and no layout.
// A result is read from its JSON, so that people are shown nothing that --json contradicts.
package render

import (
	"encoding/json"
	"fmt"

	"kafkalag/diagnose/tuning"
	"kafkalag/internal/analysis/rule"
	"kafkalag/internal/observation"
)

// A Result is a pointer to one of the types that embed Common.
type Result interface{ common() *Common }

// Common is what results share.
type Common struct {
	Summary string            `json:"summary"`
	Group   string            `json:"group"`
	Skipped []observation.Gap `json:"skipped"`
	LeftOut struct {
		Rows int    `json:"rows"`
		How  string `json:"how"`
	} `json:"left_out"`
	// Observation is what the tool judged, or nil.
	Observation *observation.Observation `json:"-"`
}

func (c *Common) common() *Common { return c }

// Read decodes the result of a tool.
func Read(tool string, result json.RawMessage, o *observation.Observation) (Result, error) {
	var r Result
	switch tool {
	case "list_groups":
		r = new(Groups)
	case "describe_group":
		r = new(Description)
	case "partition_lag":
		r = new(Lag)
	case "group_history":
		r = new(History)
	case "diagnose_group", "diagnose_offline":
		r = new(Diagnosis)
	case "tune_consumer":
		r = new(Tuning)
	case "verify_fix":
		r = new(Verification)
	case "plan_monitoring":
		r = new(Monitoring)
	default:
		return nil, fmt.Errorf("there is no view of %s", tool)
	}
	r.common().Observation = o
	return r, json.Unmarshal(result, r)
}

// Groups is the result of list_groups.
type Groups struct {
	Common
	Groups []struct {
		Group             string      `json:"group"`
		State             string      `json:"state"`
		MemberCount       *int64      `json:"member_count"`
		TotalLag          *int64      `json:"total_lag"`
		UnknownPartitions int         `json:"unknown_partitions"`
		Status            rule.Status `json:"status"`
		Finding           string      `json:"finding"`
		Attention         string      `json:"attention"`
	} `json:"groups"`
}

// Description is the result of describe_group.
type Description struct {
	Common
	Assignor     string              `json:"assignor"`
	Epoch        *int32              `json:"epoch"`
	Coordinator  *observation.Broker `json:"coordinator"`
	LikelyClient string              `json:"likely_client"`
	Members      []struct {
		MemberID           string                   `json:"member_id"`
		InstanceID         string                   `json:"instance_id"`
		ClientID           string                   `json:"client_id"`
		Host               string                   `json:"host"`
		SessionTimeoutMs   int64                    `json:"session_timeout_ms"`
		RebalanceTimeoutMs int64                    `json:"rebalance_timeout_ms"`
		PartitionCount     *int64                   `json:"partition_count"`
		Assignments        []observation.Assignment `json:"assignments"`
	} `json:"members"`
}

// Lag is the result of partition_lag.
type Lag struct {
	Common
	Partitions   []Partition `json:"partitions"`
	Unsubscribed []struct {
		Topic      string `json:"topic"`
		Partitions int    `json:"partitions"`
		Lag        *int64 `json:"lag"`
	} `json:"unsubscribed"`
}

// History is the result of group_history.
type History struct {
	Common
	Rebalances int `json:"rebalances"`
	Lag        []struct {
		SecondsAgo int64 `json:"seconds_ago"`
		Lag        int64 `json:"lag"`
		AtMost     int64 `json:"lag_at_most"`
	} `json:"lag_over_time"`
	Events []Event `json:"events"`
}

// An Event is all that happened to a group at one instant.
type Event struct {
	At            string   `json:"at"`
	Kind          string   `json:"kind"`
	Epoch         *int32   `json:"epoch"`
	Members       *int     `json:"members"`
	State         string   `json:"state"`
	Joined        []string `json:"joined"`
	Left          []string `json:"left"`
	LastedSeconds float64  `json:"lasted_seconds"`
}

// Tuning is the result of tune_consumer.
type Tuning struct {
	Common
	tuning.Plan
	ClientEvidence string   `json:"client_evidence"`
	Candidates     []string `json:"candidates"`
	Diff           string   `json:"diff"`
	Apply          string   `json:"apply"`
	Snippet        string   `json:"snippet"`
}

// Verification is the result of verify_fix.
type Verification struct {
	Common
	Passed      bool         `json:"passed"`
	Checks      []rule.Check `json:"checks"`
	WaitSeconds int64        `json:"wait_seconds"`
}

// Monitoring is the result of plan_monitoring.
type Monitoring struct {
	Common
	Files []struct {
		Name    string `json:"name"`
		Content string `json:"content"`
	} `json:"files"`
	Unsupported []string `json:"unsupported"`
	Assumed     []string `json:"assumed"`
	Warnings    []string `json:"warnings"`
}
