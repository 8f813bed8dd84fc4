package tools

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/ref"
)

const (
	// largestMessage holds three pasted runs of kafka-consumer-groups on 10,000 partitions, which no model could write out.
	largestMessage = 8 << 20
	// envelopeSize holds all of a request but its params.
	envelopeSize = 1 << 10
)

// A request's id stands before its params or after them, with nothing between it and that end of the message but other plain fields.
const (
	idField    = `"id"\s*:\s*(-?\d+|"[^"\\]*")`
	plainField = `"\w+"\s*:\s*"[^"\\]*"`
)

var (
	leadingID  = lazy.Regexp(`^\s*\{\s*(?:` + plainField + `\s*,\s*)*` + idField + `\s*,`)
	trailingID = lazy.Regexp(`,\s*` + idField + `\s*(?:,\s*` + plainField + `\s*)*\}\s*$`)
)

// A gate stands between the client and the library, which would load a message of any size, and copy it many times.
// It passes on one line at a time, and itself answers one that is too long.
type gate struct {
	in *bufio.Reader
	// line is what has yet to be passed on.
	line net.Buffers

	mu  sync.Mutex
	out io.Writer
}

func (g *gate) Read(p []byte) (int, error) {
	for len(g.line) == 0 {
		if err := g.next(); err != nil && len(g.line) == 0 {
			return 0, err
		}
	}
	n, _ := g.line.Read(p) // its io.EOF is only the end of the line
	return n, nil
}

// Write is given one whole message.
func (g *gate) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.out.Write(p)
}

func (g *gate) next() error {
	var head, tail []byte
	size := 0
	for {
		part, err := g.in.ReadSlice('\n')
		head = append(head, part[:min(len(part), envelopeSize-len(head))]...)
		tail = append(tail, part...)
		tail = slices.Delete(tail, 0, max(0, len(tail)-envelopeSize))
		if size += len(part); size > largestMessage {
			g.line = nil
		} else if len(part) > 0 {
			g.line = append(g.line, bytes.Clone(part))
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > largestMessage:
			if failed := g.refuse(head, tail); failed != nil {
				return failed
			}
			return err
		default:
			return err
		}
	}
}

func (g *gate) refuse(head, tail []byte) error {
	id := json.RawMessage("null")
	for _, found := range [][][]byte{trailingID().FindSubmatch(tail), leadingID().FindSubmatch(head)} {
		if found != nil && json.Valid(found[1]) {
			id = found[1]
		}
	}
	reply := map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "error": map[string]any{
		"code":    mcp.INVALID_REQUEST,
		"message": fmt.Sprintf("the message is over the limit of %d MB; save long output to a file in the workspace, and give %s its path", largestMessage>>20, ref.DiagnoseOffline),
	}}
	_, err := g.Write(append(mustJSON(reply), '\n'))
	return err
}
