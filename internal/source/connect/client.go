package connect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
)

const (
	// patience leaves a diagnosis its time. A worker answers from memory.
	patience = 5 * time.Second
	// largestAnswer holds a deep stack trace for each of some hundred tasks.
	largestAnswer = 8 << 20
	// PartStatus names what is missing.
	PartStatus observation.Part = "connect"
)

// AddStatus gives the group of a sink connector that connector's status, or a gap that says why not.
// The address may hold a password, so no gap quotes it, nor what the server sent.
func AddStatus(ctx context.Context, transport http.RoundTripper, address string, o *observation.Observation) {
	name := o.ConnectorName()
	if address == "" || name == "" || o.Past {
		return
	}
	connector, err := fetch(ctx, transport, address, name)
	if o.Connector = connector; err != nil {
		o.Gaps = append(o.Gaps, observation.Gap{
			Part: PartStatus, Reason: fmt.Sprintf("The connector's status could not be read: %s.", err),
			Remedy: "Check --connect-url, or kafka-lag.connect-url: it is the address below which /connectors answers, as http://[USER:PASSWORD@]HOST:8083.",
		})
	}
}

func fetch(ctx context.Context, transport http.RoundTripper, address, name string) (*observation.Connector, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	// A password with a bare / ? or # would end the host early, and be sent to whatever its first part names.
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || strings.Contains(base.Path, "@") || base.RawQuery+base.Fragment != "" {
		return nil, errors.New("the address is not an http or https URL")
	}
	// Whoever names a group must not be able to choose another endpoint.
	if strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\`) {
		return nil, errors.New("the connector's name cannot be part of a URL")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(base.String(), "/")+"/connectors/"+url.PathEscape(name)+"/status", nil)
	if err != nil {
		return nil, errors.New("the address is not an http or https URL")
	}
	client := http.Client{Transport: transport, Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if connection.ProxyFailed(err) {
		return nil, errors.New("the proxy cannot connect to it; " + connection.BypassProxy)
	} else if err != nil {
		return nil, errors.New("the connection failed or timed out")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestAnswer)) // what is cut short does not decode
	sinks, _ := Decode(body)
	if len(sinks) != 1 {
		return nil, errors.New("the answer was not the status of a sink connector")
	}
	return &sinks[0], nil
}
