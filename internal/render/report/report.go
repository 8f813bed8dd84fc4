// Package report writes a diagnosis or a history as one HTML page that needs no script and no network.
package report

import (
	"embed"
	"html/template"
	"io"
	"strings"

	"kafkalag/internal/app"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// worstPartitions shows the whole of a usual topic, and keeps the remedies in reach for a large one.
const worstPartitions = 12

var (
	//go:embed *.html
	layouts embed.FS
	//go:embed page.css
	styles string
)

type page struct {
	render.Diagnosis
	Version        string
	Styles         template.CSS
	Plot, LongPlot *plot
	Bars           []bar
	// Others counts the partitions that have no bar.
	Others int
}

type bar struct {
	render.Partition
	Percent float64
}

// Write gives the page of a diagnosis.
func Write(w io.Writer, result *app.Diagnosis, version string) error {
	d := render.Diagnosis{Diagnosis: result}
	p := page{Diagnosis: d, Version: version, Styles: template.CSS(styles), Plot: newPlot(d.Chart()), LongPlot: newPlot(d.LongChart())}
	worst, others := d.Worst(worstPartitions)
	for i, share := range render.Shares(worst) {
		p.Bars = append(p.Bars, bar{worst[i], percent(share)})
	}
	p.Others = others
	return execute(w, "page.html", p)
}

type historyPage struct {
	render.History
	Version        string
	Styles         template.CSS
	Plot, LongPlot *plot
}

// WriteHistory gives the page for a post-mortem.
func WriteHistory(w io.Writer, result *app.History, version string) error {
	h := render.History{History: result}
	return execute(w, "history.html", historyPage{h, version, template.CSS(styles), newPlot(h.Chart()), newPlot(h.Present().LongChart())})
}

// execute leaves escaping to html/template. The page's own policy also forbids every script and request.
func execute(w io.Writer, layout string, page any) error {
	t, err := template.New(layout).Funcs(template.FuncMap{
		"text": render.Printable, "prose": prose, "count": words.Count[int],
	}).ParseFS(layouts, "parts.html", layout)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

// prose cuts a sentence where it names a command, so that the page can set that as code.
func prose(sentence string) []piece {
	sentence = render.Printable(sentence)
	var pieces []piece
	for {
		before, rest, _ := strings.Cut(sentence, "`kafka-lag ")
		command, after, found := strings.Cut(rest, "`")
		if !found {
			return append(pieces, piece{Text: sentence})
		}
		pieces, sentence = append(pieces, piece{before, "kafka-lag " + command}), after
	}
}

// A piece is text, and the command that follows it.
type piece struct{ Text, Command string }
