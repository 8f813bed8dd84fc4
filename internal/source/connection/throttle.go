package connection

import (
	"bytes"
	"encoding/binary"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// tooManyConnects is MSK's text when it limits the rate of new IAM connections. Its code is that of bad credentials.
	tooManyConnects = "Too many connects"
	// connectBackoff is the period over which MSK counts them.
	connectBackoff = time.Second
)

// A throttledError is one that the client retries, on a new connection.
type throttledError struct{}

func (throttledError) Error() string {
	return "MSK limits the rate of new IAM connections: " + tooManyConnects
}
func (throttledError) Temporary() bool { return true }

// A throttledConn turns that refusal into a pause and a throttledError. The client has no hook
// for a failed authentication and never retries one, whichever request the connection was for.
type throttledConn struct {
	net.Conn
	// authenticating keeps the answers to other requests, which hold other people's text, from being searched.
	authenticating atomic.Bool
}

// Write is given one whole request, whose key follows its size.
func (c *throttledConn) Write(request []byte) (int, error) {
	c.authenticating.Store(len(request) >= 6 && kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.SASLAuthenticate)
	return c.Conn.Write(request)
}

func (c *throttledConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.authenticating.Load() && bytes.Contains(p[:n], []byte(tooManyConnects)) {
		time.Sleep(connectBackoff)
		return 0, throttledError{}
	}
	return n, err
}
