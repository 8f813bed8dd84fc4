package app

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/connect"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
)

// observe reads a live group, with what Prometheus has scraped of it where its own history is too short.
func (a *App) observe(c Call, group string, q Inquiry) (*diagnose.Verdict, error) {
	q.ScrapesAt = func(ctx context.Context, today *observation.Observation, until time.Time) (*observation.Scrapes, []observation.Gap) {
		var s *observation.Scrapes
		var gaps []observation.Gap
		unusable := a.withPrometheus(c, func(settings prometheus.Settings, transport http.RoundTripper) {
			s, gaps = settings.ReadScrapes(ctx, today, until, transport)
		})
		return s, append(gaps, unusable...)
	}
	q.Scrapes = func(ctx context.Context, o *observation.Observation) (*observation.Scrapes, []observation.Gap) {
		if o.Past { // only today's offsets tell this cluster's series from another's
			return nil, nil
		}
		return q.ScrapesAt(ctx, o, o.At)
	}
	return Observe(c, a.cluster, group, q)
}

// addArchive adds the long history of the lag. It follows a read of the cluster, and so never runs under --offline.
func (a *App) addArchive(c Call, v *diagnose.Verdict, lookBacks ...time.Duration) {
	o := v.Observation
	unusable := a.withPrometheus(c, func(settings prometheus.Settings, transport http.RoundTripper) {
		settings.AddArchive(c, o, prometheus.Query{
			LookBacks: lookBacks, Stale: measure.TopicsOf(v.Group.Stale), Transport: transport,
			BacklogStart: func() (after, by time.Time, found bool) { return v.Group.BacklogStart(o.Archive) },
		})
	})
	o.Gaps = list.Distinct(append(o.Gaps, unusable...))
}

// withPrometheus calls read if a Prometheus is set. It gives a gap where the settings cannot be used.
func (a *App) withPrometheus(c Call, read func(prometheus.Settings, http.RoundTripper)) []observation.Gap {
	services, err := a.settings.Services()
	if err != nil {
		return []observation.Gap{{Part: observation.PartArchive, Reason: c.Sprintf("Prometheus was not read: %v.", err)}}
	}
	if settings := a.prometheusAmong(services); settings.URL != "" {
		transport := services.Transport()
		defer transport.CloseIdleConnections()
		read(settings, transport)
	}
	return nil
}

// prometheusAmong takes the credentials from where it takes the URL, so that those of one server never reach another.
func (a *App) prometheusAmong(services connection.Services) prometheus.Settings {
	if inFile := services.Prometheus; inFile.URL != "" && (a.prometheus.URL == "" || a.settings.FileOverrides(a.settings.FromVariable.PrometheusURL)) {
		return prometheus.Settings(inFile)
	}
	return a.prometheus
}

// addConnector gives the group of a sink connector its status, if Kafka Connect is set.
func (a *App) addConnector(c Call, o *observation.Observation) {
	if o.ConnectorName() == "" {
		return
	}
	services, err := a.settings.Services()
	if err != nil {
		o.Gaps = append(o.Gaps, observation.Gap{Part: connect.PartStatus, Reason: c.Sprintf("The connector's status was not read: %v.", err)})
		return
	}
	transport := services.Transport()
	defer transport.CloseIdleConnections()
	address := cmp.Or(a.connectURL, services.ConnectURL)
	if a.settings.FileOverrides(a.settings.FromVariable.ConnectURL) {
		address = cmp.Or(services.ConnectURL, address)
	}
	connect.AddStatus(c, transport, address, o)
}
