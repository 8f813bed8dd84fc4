package kafka

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalag/internal/source/connection"
)

// A countingListener knows how many connections it has accepted, and how many of them are open.
type countingListener struct {
	net.Listener
	accepted, open atomic.Int32
}

type countedConn struct {
	net.Conn
	closed atomic.Bool
	open   *atomic.Int32
}

func (l *countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.accepted.Add(1)
	l.open.Add(1)
	return &countedConn{Conn: conn, open: &l.open}, nil
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.Conn.Close()
}

func counted(t *testing.T) (sampledCluster, *countingListener) {
	l := new(countingListener)
	c := newSampledCluster(t, kfake.ListenFn(func(network, address string) (_ net.Listener, err error) {
		l.Listener, err = new(net.ListenConfig).Listen(t.Context(), network, address)
		return l, err
	}))
	c.sampler.Close()
	c.Commit("g", 1)
	c.Admin.Close()
	c.Await("the test's own connections to close", func() bool { return l.open.Load() == 0 })
	return c, l
}

func TestCallsShareConnectionsUntilTheyAreIdle(t *testing.T) {
	c, l := counted(t)
	c.ask("g")
	c.ask("g") // the library takes turns among its connections
	before := l.accepted.Load()
	for range 5 {
		c.ask("g")
	}
	if more := l.accepted.Load() - before; more > 0 || l.open.Load() == 0 {
		t.Errorf("five more calls opened %d connections, and %d are open", more, l.open.Load())
	}
	c.pool.IdleTimeout = time.Millisecond
	c.ask("g")
	c.Await("idle connections to close", func() bool { return l.open.Load() == 0 })
	if o := c.ask("g"); len(o.Partitions) != 1 {
		t.Errorf("after they closed: %+v", o)
	}
}

func TestAnEditedPropertiesFileTakesEffectAtTheNextCall(t *testing.T) {
	first, second := newSampledCluster(t), newSampledCluster(t)
	first.Commit("g", 1)
	second.Commit("g", 2)
	file := filepath.Join(t.TempDir(), "client.properties")
	c := New(connection.Settings{CommandConfig: file}, Sampling{})
	defer c.Close()
	for i, target := range []sampledCluster{first, second} {
		first.Must(os.WriteFile(file, []byte("bootstrap.servers="+target.Fake.ListenAddrs()[0]), 0o600))
		o, err := c.Snapshot(t.Context(), "g", Scope{Lag: true})
		if first.Must(err); *o.Partitions[0].Committed != int64(i+1) {
			t.Errorf("call %d read the commit %d", i+1, *o.Partitions[0].Committed)
		}
	}
}

func TestAClusterThatDiesDuringAWatchLeavesTheSamples(t *testing.T) {
	c := newSampledCluster(t)
	c.sampler.Close()
	c.Produce(0, 10, time.Minute)
	c.Commit("g", 1)
	s, err := c.Open(t.Context(), "g", Scope{LookBack: time.Hour, Lag: true})
	c.Must(err)
	defer s.Close()
	first, err := s.Observe(t.Context())
	c.Must(err)
	began := first.At
	c.Must(s.Watch(t.Context(), 0))
	c.Produce(0, 5, 0)
	c.Commit("g", 4)
	c.Await("a later sample", func() bool { s.sample(t.Context()); return s.sampled.at.After(began) })
	c.Fake.Close()
	s.sample(t.Context())
	o, err := s.Observe(t.Context())
	c.Must(err)
	p, lag := o.Partitions[0], o.Lag()
	if *p.Committed != 4 || p.Log.End != 15 || len(p.Commits) != 2 || !lag.Partial || !strings.Contains(o.Gaps[len(o.Gaps)-1].Reason, "stopped answering during the watch") {
		t.Errorf("got %+v with %+v", p, o.Gaps)
	}
}
