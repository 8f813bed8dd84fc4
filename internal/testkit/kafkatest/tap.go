//go:build kafka

package kafkatest

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Tap stands between clients and the first broker, which advertises it, and so sees every request that they send.
type Tap struct {
	net.Listener
	// BytesPerSecond, if set, slows the answers down to that of a poor link.
	BytesPerSecond atomic.Int64
	// Accepted counts the connections that were ever made.
	Accepted atomic.Int64

	mu       sync.Mutex
	requests map[string]int
	answered int64
}

// Tap listens at the cluster's Nowhere until it is closed.
func (c *Cluster) Tap(ctx context.Context) (*Tap, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Nowhere)
	if err != nil {
		return nil, err
	}
	tap := &Tap{Listener: listener, requests: map[string]int{}}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go tap.relay(ctx, client, c.Misadvertised)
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

// relay ends with either connection, which is how a client learns of any failure.
func (t *Tap) relay(ctx context.Context, client net.Conn, address string) {
	t.Accepted.Add(1)
	defer client.Close()
	broker, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, answers{broker, t})
	}()
	for {
		var header [6]byte // the size of the rest, and the request's key
		if _, err := io.ReadFull(client, header[:]); err != nil {
			return
		}
		t.mu.Lock()
		t.requests[kmsg.NameForKey(int16(binary.BigEndian.Uint16(header[4:])))]++
		t.mu.Unlock()
		_, _ = broker.Write(header[:])
		if _, err := io.CopyN(broker, client, int64(binary.BigEndian.Uint32(header[:]))-2); err != nil {
			return
		}
	}
}

type answers struct {
	broker io.Reader
	tap    *Tap
}

func (a answers) Read(p []byte) (int, error) {
	n, err := a.broker.Read(p)
	a.tap.mu.Lock()
	a.tap.answered += int64(n)
	a.tap.mu.Unlock()
	if rate := a.tap.BytesPerSecond.Load(); rate > 0 {
		time.Sleep(time.Duration(n) * time.Second / time.Duration(rate))
	}
	return n, err
}
