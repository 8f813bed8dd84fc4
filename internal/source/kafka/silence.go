package kafka

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// shunTime outlasts an observation, and lets a watch see a broker come back.
const shunTime = 10 * time.Second

// A silence remembers the brokers that let a request time out, and fails the next ones to them at once.
// A call has dozens of steps, and would otherwise wait for a frozen broker at each.
type silence struct {
	dialer   func(ctx context.Context, network, address string) (net.Conn, error)
	timeouts sync.Map // from an address to its latest timeout
}

type timeout struct {
	at  time.Time
	err error
}

// dial stands in for all requests too: the library drops a connection on which one timed out.
func (s *silence) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if last, found := s.timeouts.Load(address); found && time.Since(last.(timeout).at) < shunTime {
		return nil, last.(timeout).err
	}
	conn, err := s.dialer(ctx, network, address)
	if failure, failed := errors.AsType[net.Error](err); failed && failure.Timeout() && ctx.Err() == nil {
		s.timeouts.Store(address, timeout{time.Now(), err})
	}
	return conn, err
}

// OnBrokerRead is the library's hook for the end of each request.
func (s *silence) OnBrokerRead(broker kgo.BrokerMetadata, _ int16, _ int, _, _ time.Duration, err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.timeouts.Store(addressOf(broker.Host, broker.Port), timeout{time.Now(), err})
	}
}

func addressOf(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
