package connect

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kafkalag/internal/observation"
)

func TestOnlyTheStatusIsRead(t *testing.T) {
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.Method+" "+r.RequestURI)
		switch _, password, _ := r.BasicAuth(); {
		case password != "canary-password":
			http.Error(w, "canary-body", http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "moved"):
			http.Redirect(w, r, "/connectors/moved/config", http.StatusFound)
		default:
			fmt.Fprint(w, `{"name":"a","connector":{"state":"RUNNING"},"tasks":[{"id":0,"state":"FAILED","trace":"java.io.IOException: canary-record"}],"type":"sink"}`)
		}
	}))
	defer server.Close()
	signed := strings.Replace(server.URL, "//", "//me:canary-password@", 1) + "/"
	for _, v := range []struct{ address, group, asks, gives string }{
		{signed, "connect-to s3", "GET /connectors/to%20s3/status", "java.io.IOException"},
		{signed, "connect-a?b#", "GET /connectors/a%3Fb%23/status", "FAILED"},
		{signed, "connect-moved", "GET /connectors/moved/status", "302"},
		{server.URL, "connect-a", "GET /connectors/a/status", "401"},
		{signed, "connect-a/config", "", "cannot be part of a URL"},
		{signed, "connect-..", "", "cannot be part of a URL"},
		{server.URL + "/canary-password@rest", "connect-a", "", "not an http or https URL"},
		{strings.TrimPrefix(signed, "http://"), "connect-a", "", "not an http or https URL"},
		{signed, "billing", "", "<nil> []"},
	} {
		asked = nil
		o := &observation.Observation{Group: observation.Group{ID: v.group}}
		AddStatus(t.Context(), http.DefaultTransport, v.address, o)
		if got := fmt.Sprint(o.Connector, o.Gaps); strings.Join(asked, ",") != v.asks || !strings.Contains(got, v.gives) || strings.Contains(got, "canary") {
			t.Errorf("%s: asked %q, and got %s", v.group, asked, got)
		}
	}
}
