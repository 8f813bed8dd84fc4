package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/ref"
)

// usualSize is about 2,000 tokens. largestSize, for a call that gives a limit, still fits twice into the tightest client's 10,000.
const usualSize, largestSize = 8000, 20_000

// fit encodes a result, and shortens it until it is within limit.
func fit(result app.Result, limit int) (json.RawMessage, error) {
	answer, err := encode(result)
	for err == nil && len(answer) > limit && shrink(result) {
		answer, err = encode(result)
	}
	if len(answer) > largestSize {
		return nil, fmt.Errorf("the answer would be over %d bytes even at its shortest; ask a narrower question", largestSize)
	}
	return answer, err
}

// shrink leaves out what matters least, and has the result say so. It is false once nothing more can go.
func shrink(result app.Result) bool {
	switch r := result.(type) {
	case *app.Diagnosis:
		return shrinkDiagnosis(r)
	case *app.Groups:
		return shrinkGroups(r)
	case *app.Description:
		return shrinkDescription(r)
	case *app.Tuning:
		return shrinkTuning(r)
	case *app.Review:
		return shrinkReview(r)
	case *app.Monitoring:
		return shrinkMonitoring(r)
	case *app.Lag:
		rows := len(r.Partitions)
		r.Keep(ref.Agent, fewer(rows))
		return rows > 0
	case *app.History:
		return shrinkHistory(r)
	}
	return false
}

// fewer is how many of n rows a result keeps at each step.
func fewer(n int) int { return n * 7 / 8 }

// shrinkDiagnosis never drops the root cause.
func shrinkDiagnosis(r *app.Diagnosis) bool {
	if len(r.Findings) <= 1 {
		return false
	}
	r.Findings, r.LeftOut = r.Findings[:len(r.Findings)-1], r.LeftOut.And(1, "These are the least urgent findings. They show once those above are fixed.")
	return true
}

// shrinkHistory gives up all but the last few events before any episode.
func shrinkHistory(r *app.History) bool {
	const lastEvents = 5
	events := len(r.Events)
	if events <= lastEvents && r.DropEpisode() {
		return true
	}
	r.Keep(fewer(events))
	return events > 0
}

// shrinkGroups gives up the sentences of all but the first few rows before any row.
func shrinkGroups(r *app.Groups) bool {
	const explainedRows = 5
	for i := len(r.Groups) - 1; i >= explainedRows; i-- {
		if row := &r.Groups[i]; row.Attention != "" && row.Finding != "" {
			row.Attention = ""
			return true
		}
	}
	rows := len(r.Groups)
	r.Keep(ref.Agent, fewer(rows))
	return rows > 0
}

// shrinkDescription gives up the members' details before any member.
func shrinkDescription(r *app.Description) bool {
	if slices.ContainsFunc(r.Members, func(m app.MemberRow) bool { return m.MemberID != "" }) {
		for i := range r.Members {
			r.Members[i].MemberID, r.Members[i].Topics, r.Members[i].Assignments = "", nil, nil
		}
		r.Summary += " To save space, members are shown without their ids, topics and partitions; partition_lag gives each partition's owner."
		return true
	}
	rows := len(r.Members)
	r.Members, r.LeftOut = r.Members[:fewer(rows)], r.LeftOut.And(rows-fewer(rows), "kafka-consumer-groups --describe --members lists them all.")
	return rows > 0
}

// shrinkTuning drops candidates, then the settings that need no change, then the ends of explanations. It never touches the diff.
func shrinkTuning(r *app.Tuning) bool {
	const cut = " Reasons and warnings are cut to their first sentence: once the diff is applied, call again for the rest."
	switch count := len(r.Candidates); {
	case count > 1:
		r.Candidates, r.LeftOut = r.Candidates[:fewer(count)], r.LeftOut.And(count-fewer(count), "Search the workspace for the group's id.")
	case len(r.Kept) > 0:
		r.Kept, r.LeftOut = nil, r.LeftOut.And(len(r.Kept), "Settings that need no change are listed once the diff is applied.")
	case !strings.HasSuffix(r.Summary, cut):
		for i := range r.Settings {
			r.Settings[i].Reason = before(r.Settings[i].Reason, ". ")
		}
		for i := 1; i < len(r.Warnings); i++ {
			r.Warnings[i] = before(r.Warnings[i], ". ")
		}
		r.Summary += cut
	default:
		return false
	}
	return true
}

// shrinkReview drops unread files, then the ends of long lists of places, then the least urgent findings.
func shrinkReview(r *app.Review) bool {
	const few, how = 5, "Give fewer paths to see them."
	if count := len(r.Unread); count > few {
		r.Unread, r.LeftOut = r.Unread[:fewer(count)], r.LeftOut.And(count-fewer(count), how)
		return true
	}
	for i, f := range slices.Backward(r.Findings) {
		if count := len(f.Locations); count > few {
			r.Findings[i].Locations, r.LeftOut = f.Locations[:fewer(count)], r.LeftOut.And(count-fewer(count), how)
			return true
		}
	}
	count := len(r.Findings)
	r.Findings, r.LeftOut = r.Findings[:fewer(count)], r.LeftOut.And(count-fewer(count), how)
	return count > 0
}

// shrinkMonitoring never touches a file. Only a long group id leaves so little room.
func shrinkMonitoring(r *app.Monitoring) (shorter bool) {
	for i, gap := range r.Skipped {
		r.Skipped[i] = observation.Gap{Part: gap.Part, Reason: before(gap.Reason, ": ")}
		shorter = shorter || r.Skipped[i] != gap
	}
	return shorter
}

// before ends a text at the first separator, as a sentence.
func before(text, separator string) string {
	if first, _, found := strings.Cut(text, separator); found {
		return first + "."
	}
	return text
}
