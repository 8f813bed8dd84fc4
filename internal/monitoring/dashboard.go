package monitoring

import (
	"encoding/json"
	"fmt"
	"strings"

	"kafkalag/internal/monitoring/exporters"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

const (
	// worstPartitions is as many lines as a chart can show.
	worstPartitions = 10
	// Grafana's grid is 24 wide: two panels to a row.
	panelWidth, panelHeight = 12, 8
)

// A panel is one chart of time series. unit is Grafana's name for it.
type panel struct {
	title, unit string
	lines       []line
}

type line struct{ legend, query string }

type object = map[string]any

func (p *planner) dashboard() {
	q := p.queries()
	variables := []object{{"name": "datasource", "type": "datasource", "query": "prometheus"}, p.groupVariable(q)}
	q.GroupID = "${group}"
	if variables[1]["type"] == "constant" {
		q.GroupID = "${group:raw}" // it is escaped already
	}
	panels := p.panels(q, p.timing())
	var written []string
	for i, chart := range panels {
		written = append(written, compact(chart.at(i, q.Cluster)))
	}
	head := compact(object{
		"title": "Kafka lag: " + quote.Text(p.group), "uid": p.uid(), "schemaVersion": 39,
		"time": object{"from": "now-6h", "to": "now"}, "refresh": "1m", "graphTooltip": 1,
		"templating": object{"list": variables},
	})
	// A line for each panel is small, and can still be reviewed.
	p.add("dashboard.json", strings.TrimSuffix(head, "}")+",\"panels\":[\n"+strings.Join(written, ",\n")+"\n]}\n")
	p.Summary = fmt.Sprintf("A Grafana dashboard of %s on the metrics of %s, with the queries that the alerts use. "+
		"Import it, and choose the data source and the group at its top.",
		words.Count(len(panels), "panel"), p.exporter.ID)
}

// groupVariable offers every group that the exporter has seen, unless the queries hold for this one alone.
func (p *planner) groupVariable(q exporters.Queries) object {
	why := ""
	switch {
	case len(q.Stale) > 0 || len(p.otherDeadLetters()) > 0:
		why = "the queries name topics of this one"
	case q.GroupID != p.group || strings.Contains(p.group, "'"):
		why = "Grafana's releases differ in how they escape an id like this one"
	default:
		return object{
			"name": "group", "type": "query", "datasource": object{"type": "prometheus", "uid": "${datasource}"}, "refresh": 2, "sort": 1,
			"query": fmt.Sprintf("label_values(%s,%s)", q.Main(), q.Group), "current": object{"text": p.group, "value": p.group},
		}
	}
	p.Unsupported = append(p.Unsupported, "A choice of group: "+why+".")
	return object{"name": "group", "type": "constant", "query": q.GroupID, "hide": 2}
}

func (p *planner) panels(q exporters.Queries, t timing) []panel {
	topic := "{{" + q.Topic + "}}"
	age := panel{"Time lag, as seconds of input", "s", []line{{"backlog", q.TotalLag() + " / (" + q.Input(t.window) + " > 0)"}}}
	if q.Age != "" {
		age = panel{"Time lag", "s", []line{{topic, q.TopicAge()}}}
	}
	panels := []panel{
		{"Lag", "short", []line{{topic, q.TopicLag()}}},
		age,
		{"Records per second", "short", []line{{"produced", q.Input(t.window)}, {"committed", q.Output(t.window)}}},
		{"Worst partitions", "short", []line{{topic + "-{{" + q.Partition + "}}", q.By("topk", fmt.Sprint(worstPartitions, ",", q.PartitionLag()))}}},
	}
	if why := p.whyNoMembers(); why != "" {
		p.Unsupported = append(p.Unsupported, "Members: "+why+".")
	} else {
		panels = append(panels, panel{"Members", "short", []line{{"members", q.MemberCountOrZero()}, {"recently left", q.Departures(t.window) + " or 0 * " + q.TotalLag()}}})
	}
	if q.Start == "" {
		p.Unsupported = append(p.Unsupported, p.whyNoRetention())
	} else {
		unread := fmt.Sprintf("%s / clamp_min(%s - %s,1)", q.PartitionLag(), q.Ends(), q.Starts())
		panels = append(panels, panel{"Share of the log that is unread", "percentunit", []line{{topic, q.By("max", unread, q.Topic)}}})
	}
	// With no dead-letter topic there are no dead letters, as long as the group itself is seen.
	dead := q.By("sum", q.DeadLetters(t.window, p.otherDeadLetters()...))
	if !q.OnlyReadTopics {
		dead += " or 0 * " + q.TotalLag()
	}
	return append(panels, panel{"Dead letters per second", "short", []line{{"dead letters", dead}}})
}

// at gives the panel as Grafana reads it, in the i-th place. A legend begins with the cluster, which is blank where there is no such label.
func (c panel) at(i int, clusterLabel string) object {
	var targets []object
	for j, l := range c.lines {
		targets = append(targets, object{"refId": string(rune('A' + j)), "expr": l.query, "legendFormat": "{{" + clusterLabel + "}} " + l.legend})
	}
	return object{
		"id": i + 1, "title": c.title, "type": "timeseries", "targets": targets,
		"datasource":  object{"type": "prometheus", "uid": "${datasource}"},
		"gridPos":     object{"x": i % 2 * panelWidth, "y": i / 2 * panelHeight, "w": panelWidth, "h": panelHeight},
		"fieldConfig": object{"defaults": object{"unit": c.unit}},
	}
}

func compact(value object) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings and numbers always encode
	return strings.TrimSpace(b.String())
}
