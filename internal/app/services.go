package app

import (
	"cmp"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/connect"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/prometheus"
)

// addArchive adds the long history from Prometheus, if one is set. It follows a read of the cluster, and so never runs under --offline.
func (a *App) addArchive(c Call, v *diagnose.Verdict, lookBacks ...time.Duration) {
	o := v.Observation
	services, err := a.settings.Services()
	if err != nil {
		o.Gaps = append(o.Gaps, observation.Gap{Part: observation.PartArchive, Reason: c.Sprintf("Prometheus was not read: %v.", err)})
		return
	}
	settings := a.prometheusAmong(services)
	if settings.URL == "" {
		return
	}
	transport := services.Transport()
	defer transport.CloseIdleConnections()
	settings.AddArchive(c, o, prometheus.Query{
		LookBacks: lookBacks, Stale: measure.TopicsOf(v.Group.Stale), Transport: transport,
		BacklogStart: func() (after, by time.Time, found bool) { return v.Group.BacklogStart(o.Archive) },
	})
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
