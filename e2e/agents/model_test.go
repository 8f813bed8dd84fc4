//go:build kafka && slow

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type object = map[string]any

// A model is a server on loopback that says what the test tells it to. Its request is the latest that the agent has sent.
type model struct {
	*testing.T
	url      string
	requests chan string
	replies  chan []object
	// ended gives the agent's output once it has exited.
	ended   chan string
	request string
	turn    int
}

func newModel(t *testing.T, path string) *model {
	m := &model{T: t, requests: make(chan string), replies: make(chan []object), ended: make(chan string, 1)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+path, m.serve)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) serve(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	select {
	case m.requests <- string(request):
	case <-m.Context().Done():
		return
	}
	select {
	case events := <-m.replies:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		}
	case <-m.Context().Done():
	}
}

func (m *model) await() {
	m.Helper()
	select {
	case m.request = <-m.requests:
		m.turn++
	case output := <-m.ended:
		m.Fatalf("the agent ended after %d turns:\n%s", m.turn, output)
	}
}

// exchange answers the latest request, and decodes the next one.
func (m *model) exchange(events []object, next any) {
	m.Helper()
	m.replies <- events
	m.await()
	ok(m.T, json.Unmarshal([]byte(m.request), next))
}

func (m *model) callID() string { return fmt.Sprint("call_", m.turn) }

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// textOf joins the texts in a part of a request, which is a string or a list of blocks.
func textOf(content any) string {
	switch content := content.(type) {
	case string:
		return content
	case object:
		return textOf(content["text"]) + textOf(content["content"])
	case []any:
		var texts []string
		for _, block := range content {
			texts = append(texts, textOf(block))
		}
		return strings.Join(texts, "\n")
	}
	return ""
}
