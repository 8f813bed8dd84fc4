// Package metrics reads scrapes in Prometheus's text format, of lag exporters and of consumers, and librdkafka's statistics.
// It keeps numbers, ids and the classes of exceptions.
package metrics

import (
	"errors"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"kafkalag/internal/source/paste"
	"kafkalag/internal/source/pools"
	"kafkalag/internal/text/lazy"
)

// mostSeries is a scrape of some 100,000 partitions.
const mostSeries = 500_000

// ErrTooLarge is for more series than are held in memory.
var ErrTooLarge = errors.New("the scrape has over 500,000 series on Kafka; give only those of the group and its topics")

// prefixes begin the names of the metrics on Kafka that are read.
var prefixes = []string{"kafka_", "kminion_", "burrow_", "klag_", "spring_kafka_"}

var otherSeries = lazy.Regexp(`^(#\D|#?$|[a-zA-Z_:][\w:]*(\{| [-+\dN]))`)

// A Reader is fed lines, one input after another.
type Reader struct {
	pastes *paste.Reader
	parser expfmt.TextParser
	scrape *scrape
	// clients is by client id, and listeners by the name of Spring's container. A later sample replaces an earlier one.
	clients   map[string]*client
	listeners map[string]map[outcome]timer
	pools     map[string]*pools.Gauge
	samples   int
}

// NewReader hands each scrape of a lag exporter to pastes, as one snapshot of each group.
func NewReader(pastes *paste.Reader) *Reader {
	return &Reader{
		pastes: pastes, parser: expfmt.NewTextParser(model.UTF8Validation),
		clients: map[string]*client{}, listeners: map[string]map[outcome]timer{}, pools: map[string]*pools.Gauge{},
	}
}

// A sample is one line of a scrape.
type sample struct {
	name   string
	labels map[string]string
	value  float64
}

// Line reports whether the line was part of a scrape.
func (r *Reader) Line(line string) (bool, error) {
	line = strings.TrimSpace(strings.TrimLeft(line, "> "))
	s, found := r.parse(line)
	switch {
	case found && len(r.clients)+len(r.listeners)+len(r.pools) > mostSeries:
		return true, ErrTooLarge
	case found:
		r.addClient(s)
		r.addPool(s)
		return true, r.addLag(s)
	case r.scrape == nil:
		return isOfScrape(line), nil
	case otherSeries().MatchString(line):
		return true, nil
	}
	return false, r.EndOfInput() // the line may be the time of the next scrape
}

var labelledSeries = lazy.Regexp(`^[a-zA-Z_:][\w:]*\{\w+=".*",?\} [-+\w.]+( \d+)?$`)

// isOfScrape keeps a counter of errors, or its help, from being read as an error in a log.
func isOfScrape(line string) bool {
	if strings.HasPrefix(line, "# HELP ") || strings.HasPrefix(line, "# TYPE ") {
		return true
	}
	name, _, _ := strings.Cut(line, " ")
	return strings.Contains(name, `="`) && labelledSeries().MatchString(line)
}

func (r *Reader) parse(line string) (sample, bool) {
	if !isOfPool(line) && !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
		return sample{}, false
	}
	families, _ := r.parser.TextToMetricFamilies(strings.NewReader(line + "\n")) // what does not parse has no metric
	for name, family := range families {
		if metrics := family.GetMetric(); len(metrics) == 1 {
			s := sample{strings.ToLower(name), map[string]string{}, metrics[0].GetUntyped().GetValue()}
			for _, label := range metrics[0].GetLabel() {
				s.labels[label.GetName()] = label.GetValue()
			}
			return s, true
		}
	}
	return sample{}, false
}

// Samples counts those of consumers that were understood.
func (r *Reader) Samples() int { return r.samples }
