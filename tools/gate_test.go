package tools

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestAnOversizedMessageIsRefusedAndTheServerGoesOn(t *testing.T) {
	requests, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	ended := make(chan error)
	go func() { ended <- Serve(t.Context(), Config{}, requests, out) }()
	replies := bufio.NewScanner(fromServer)
	params := func(tool, argument string, size int) string {
		return fmt.Sprintf(`"params":{"name":%q,"arguments":{"id":1,%q:"%s","id":2}}`, tool, argument, strings.Repeat("x", size))
	}
	huge := params("describe_group", "group", largestMessage)
	for _, v := range []struct{ message, id, says string }{
		{`{"jsonrpc":"2.0","id":7,"method":"tools/call",` + huge + `}`, "7", "over the limit of 8 MB"},
		{`{"method":"tools/call",` + huge + `,"jsonrpc":"2.0","id":8}`, "8", "over the limit of 8 MB"},
		{`{"method": "tools/call", ` + huge + `, "id": "a-9", "jsonrpc": "2.0"}` + "\r", `"a-9"`, "over the limit of 8 MB"},
		{`{"method":"tools/call",` + huge + `}`, "null", "over the limit of 8 MB"},
		{`{"jsonrpc":"2.0","id":10,"method":"tools/call",` + strings.NewReplacer(`"id":1,`, "", `,"id":2`, "").Replace(params("describe_group", "group", 70_000)) + `}`, "10", "group is over the limit of 64 KB"},
		{`{"jsonrpc":"2.0","id":11,"method":"tools/call","params":{"name":"diagnose_offline","arguments":{"text":"` +
			strings.Repeat(`\n`, 100_000) + `Consumer group 'g' has no active members."}}}`, "11", "structuredContent"},
	} {
		fmt.Fprintln(toServer, v.message)
		var reply struct{ ID json.RawMessage }
		if !replies.Scan() || json.Unmarshal(replies.Bytes(), &reply) != nil || string(reply.ID) != v.id || !strings.Contains(replies.Text(), v.says) {
			t.Errorf("want the id %s and %q in %.300s", v.id, v.says, replies.Text())
		}
	}
	ok(t, toServer.Close())
	ok(t, <-ended)
}

func TestAnOversizedMessageIsNotLoaded(t *testing.T) {
	const last = `{"no line end":true}`
	parts, megabyte := []io.Reader{}, strings.Repeat("x", 1<<20)
	for range 100 {
		parts = append(parts, strings.NewReader(megabyte))
	}
	g := &gate{in: bufio.NewReader(io.MultiReader(append(parts, strings.NewReader("\n"+last))...)), out: io.Discard}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	passed, err := io.ReadAll(g)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || string(passed) != last || allocated > 2*largestMessage {
		t.Errorf("passed on %.50q, and allocated %d bytes: %v", passed, allocated, err)
	}
}
