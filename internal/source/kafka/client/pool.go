package client

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"kafkalag/internal/source/connection"
)

// maxConnectionAge lets a renewed certificate or keytab take effect, which the properties file does not show.
const maxConnectionAge = 30 * time.Minute

// A Pool keeps one set of connections between calls. A set that is replaced closes once its last user has finished.
type Pool struct {
	settings connection.Settings
	queue    *semaphore.Weighted
	// IdleTimeout is how long unused connections are kept. It may be set between calls.
	IdleTimeout time.Duration

	mu      sync.Mutex
	current *lease
}

// NewPool accepts any settings. Connect reports what is wrong with them.
func NewPool(settings connection.Settings) *Pool {
	return &Pool{settings: settings, IdleTimeout: idleTimeout, queue: semaphore.NewWeighted(PartitionsAtOnce)}
}

// A lease is a set of connections, with what the pool needs to know when to close it. The pool's lock guards those fields.
type lease struct {
	*connections
	fingerprint connection.Fingerprint
	// The times are by the wall clock, which runs on while a laptop sleeps.
	opened, used time.Time
	users        int
	idle         *time.Timer
}

// take gives the current connections, or new ones if those are too old or the settings have changed. The caller must release them.
func (p *Pool) take() (*lease, error) {
	fingerprint := p.settings.Fingerprint()
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.current; l != nil &&
		(l.fingerprint != fingerprint || Now().Sub(l.opened) > maxConnectionAge || l.users == 0 && Now().Sub(l.used) >= p.IdleTimeout) {
		p.retire(l)
	}
	if p.current == nil {
		conns, err := newConnections(p.settings)
		if err != nil {
			return nil, err
		}
		p.current = &lease{connections: conns, fingerprint: fingerprint, opened: Now()}
	}
	p.current.users++
	return p.current, nil
}

func (p *Pool) release(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.users--; l != p.current {
		p.retire(l)
		return
	}
	if l.used = Now(); l.idle == nil {
		l.idle = time.AfterFunc(p.IdleTimeout, func() { p.closeIdle(l) })
	}
	l.idle.Reset(p.IdleTimeout)
}

func (p *Pool) closeIdle(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l == p.current && l.users == 0 {
		p.retire(l)
	}
}

// discard makes the next call start anew, from the settings as they are then.
func (p *Pool) discard(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(l)
}

// Close closes the connections, once no call is using them.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.retire(p.current)
	}
}

func (p *Pool) retire(l *lease) {
	if l == p.current {
		p.current = nil
	}
	if l.users == 0 {
		if l.idle != nil {
			l.idle.Stop()
		}
		l.kafka.Close()
	}
}
