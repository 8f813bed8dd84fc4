//go:build kafka

package kafkatest

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Tap stands between clients and the first broker, which advertises it, and so sees every request that they send.
type Tap struct {
	net.Listener
	// BytesPerSecond, which all connections share, and RoundTrip, in nanoseconds, make it a poor link if they are set.
	BytesPerSecond, RoundTrip atomic.Int64
	// Accepted counts the connections that were ever made.
	Accepted atomic.Int64

	mu       sync.Mutex
	requests map[string]int
	answered int64
	logins   []string
	// free is when the link will have carried all that it has taken.
	free time.Time
}

// Tap listens at the cluster's Nowhere until it is closed.
func (c *Cluster) Tap(ctx context.Context) (*Tap, error) {
	return tapBetween(ctx, c.Nowhere, c.Misadvertised)
}

func tapBetween(ctx context.Context, address, broker string) (*Tap, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	tap := &Tap{Listener: listener, requests: map[string]int{}}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go tap.relay(ctx, client, broker)
		}
	}()
	return tap, nil
}

// Take gives the requests by name and the bytes of their answers, since it was last called.
func (t *Tap) Take() (requests map[string]int, answered int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	requests, answered = t.requests, t.answered
	t.requests, t.answered = map[string]int{}, 0
	return requests, answered
}

// Logins gives every SASLAuthenticate request so far, as it was on the wire.
func (t *Tap) Logins() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.logins)
}

// relay ends with either connection, which is how a client learns of any failure.
func (t *Tap) relay(ctx context.Context, client net.Conn, address string) {
	t.Accepted.Add(1)
	defer client.Close()
	broker, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	go t.answer(client, broker)
	time.Sleep(time.Duration(t.RoundTrip.Load())) // TCP's handshake
	for {
		var header [6]byte // the size of the rest, and the request's key
		if _, err := io.ReadFull(client, header[:]); err != nil {
			return
		}
		var rest bytes.Buffer
		if _, err := io.CopyN(&rest, client, int64(binary.BigEndian.Uint32(header[:]))-2); err != nil {
			return
		}
		key := kmsg.Key(binary.BigEndian.Uint16(header[4:]))
		t.mu.Lock()
		if t.requests[key.Name()]++; key == kmsg.SASLAuthenticate {
			t.logins = append(t.logins, rest.String())
		}
		t.mu.Unlock()
		if _, err := broker.Write(append(header[:], rest.Bytes()...)); err != nil {
			return
		}
	}
}

// answer passes on each piece a round trip after the link has carried it.
func (t *Tap) answer(client, broker net.Conn) {
	type piece struct {
		bytes []byte
		due   time.Time
	}
	const pieceBytes, piecesInFlight = 16 << 10, 256
	pieces := make(chan piece, piecesInFlight)
	defer close(pieces)
	go func() {
		defer client.Close()
		for p := range pieces {
			time.Sleep(time.Until(p.due))
			_, _ = client.Write(p.bytes) // the relay notices a client that has gone
		}
	}()
	for {
		bytes := make([]byte, pieceBytes)
		n, err := broker.Read(bytes)
		if err != nil {
			return
		}
		carried := t.carry(n)
		pieces <- piece{bytes[:n], carried.Add(time.Duration(t.RoundTrip.Load()))}
		time.Sleep(time.Until(carried) - 5*time.Millisecond) // a little is queued, so that sleeping too long costs no bandwidth
	}
}

func (t *Tap) carry(bytes int) (carried time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answered += int64(bytes)
	if now := time.Now(); t.free.Before(now) {
		t.free = now
	}
	if rate := t.BytesPerSecond.Load(); rate > 0 {
		t.free = t.free.Add(time.Duration(bytes) * time.Second / time.Duration(rate))
	}
	return t.free
}
