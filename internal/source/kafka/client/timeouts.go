package client

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// failFastFor is longer than one observation, and short enough for a watch to see a broker come back.
const failFastFor = 10 * time.Second

// brokerTimeouts remembers the brokers on which a request lately timed out, and fails further requests to them at once.
// A call has dozens of steps, and would otherwise wait for a frozen broker at each.
type brokerTimeouts struct {
	dialer func(ctx context.Context, network, address string) (net.Conn, error)
	latest sync.Map // from an address to its latest timeout
}

type timeout struct {
	at  time.Time
	err error
}

// dial is the one place to fail from: the library drops a connection on which a request timed out, so the next request dials.
func (s *brokerTimeouts) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if last, found := s.latest.Load(address); found && time.Since(last.(timeout).at) < failFastFor {
		return nil, last.(timeout).err
	}
	conn, err := s.dialer(ctx, network, address)
	if failure, failed := errors.AsType[net.Error](err); failed && failure.Timeout() && ctx.Err() == nil {
		s.latest.Store(address, timeout{time.Now(), err})
	}
	if err != nil {
		return nil, err
	}
	return &slidingDeadlineConn{Conn: conn}, nil
}

// OnBrokerRead is the library's hook for the end of each request.
// A broker that is slow with a share group's offsets may be waiting for others, which hold them.
func (s *brokerTimeouts) OnBrokerRead(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) && key != kmsg.DescribeShareGroupOffsets.Int16() {
		s.latest.Store(addressOf(broker.Host, broker.Port), timeout{time.Now(), err})
	}
}

func addressOf(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// A slidingDeadlineConn extends the read deadline while bytes arrive, so that a large answer on a slow network does not time out.
type slidingDeadlineConn struct {
	net.Conn
	mu       sync.Mutex
	deadline time.Time
}

func (c *slidingDeadlineConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if left := time.Until(c.deadline); n > 0 && left > 0 && left < requestTimeout/2 {
		c.deadline = time.Now().Add(requestTimeout)
		_ = c.Conn.SetReadDeadline(c.deadline) // the next read reports a closed connection
	}
	return n, err
}

func (c *slidingDeadlineConn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = t
	return c.Conn.SetReadDeadline(t)
}

func (c *slidingDeadlineConn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}
