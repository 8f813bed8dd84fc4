// Package sarif writes a review in SARIF 2.1.0, from which code hosts annotate a pull request.
package sarif

import (
	"encoding/json"
	"io"
	"net/url"

	"kafkalag/internal/app"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/review"
)

type object = map[string]any

var levels = map[string]string{review.Critical: "error", review.Warning: "warning", review.Info: "note"}

// Write leaves out the findings that only inform, which would be alerts that never close.
func Write(w io.Writer, r *app.Review, version string) error {
	rules := list.Map(review.Rules, func(rule review.Rule) object {
		return object{"id": rule.Code, "shortDescription": text(rule.Meaning), "defaultConfiguration": object{"level": levels[rule.Severity]}}
	})
	results, notifications := []object{}, []object{}
	for _, f := range r.Findings {
		if places := list.Map(f.Locations, location); f.Severity != review.Info {
			results = append(results, object{"ruleId": f.Code, "level": levels[f.Severity], "message": text(f.Message), "locations": places[:1], "relatedLocations": places[1:]})
		}
	}
	for _, unread := range r.Unread {
		level, place := "warning", location(observation.Location{File: unread.File})
		if unread.MayConfigure {
			level = "error"
		}
		notifications = append(notifications, object{"level": level, "message": text(unread.Reason), "locations": []object{place}})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": []object{{
		"tool":        object{"driver": object{"name": "kafka-lag", "version": version, "rules": rules}},
		"invocations": []object{{"executionSuccessful": !r.Incomplete, "toolExecutionNotifications": notifications}},
		"results":     results,
	}}})
}

func text(s string) object { return object{"text": s} }

func location(at observation.Location) object {
	return object{"physicalLocation": object{"artifactLocation": object{"uri": (&url.URL{Path: at.File}).String()}, "region": object{"startLine": max(1, at.Line)}}}
}
