package kafka

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"kafkalag/internal/source/connection"
)

// longestLink lets a renewed certificate or keytab take effect, which the properties file does not show.
const longestLink = 30 * time.Minute

// A pool keeps one link between calls. A link that is replaced closes once its last user has finished.
type pool struct {
	settings connection.Settings
	idle     time.Duration
	queue    *semaphore.Weighted

	mu      sync.Mutex
	current *lease
}

func newPool(settings connection.Settings) *pool {
	return &pool{settings: settings, idle: idleTimeout, queue: semaphore.NewWeighted(partitionsAtOnce)}
}

// A lease is a link, with what decides its end. The pool's lock guards it.
type lease struct {
	*link
	fingerprint connection.Fingerprint
	// The times are by the wall clock, which runs on while a laptop sleeps.
	opened, used time.Time
	users        int
	idle         *time.Timer
}

// take gives the kept link, or a new one. Each must be given back.
func (p *pool) take() (*lease, error) {
	fingerprint := p.settings.Fingerprint()
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.current; l != nil && (l.fingerprint != fingerprint || now().Sub(l.opened) > longestLink || l.users == 0 && now().Sub(l.used) >= p.idle) {
		p.retire(l)
	}
	if p.current == nil {
		link, err := newLink(p.settings)
		if err != nil {
			return nil, err
		}
		p.current = &lease{link: link, fingerprint: fingerprint, opened: now()}
	}
	p.current.users++
	return p.current, nil
}

func (p *pool) giveBack(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.users--; l != p.current {
		p.retire(l)
		return
	}
	if l.used = now(); l.idle == nil {
		l.idle = time.AfterFunc(p.idle, func() { p.closeIdle(l) })
	}
	l.idle.Reset(p.idle)
}

func (p *pool) closeIdle(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l == p.current && l.users == 0 {
		p.retire(l)
	}
}

// discard makes the next call start anew, from the settings as they are then.
func (p *pool) discard(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(l)
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.retire(p.current)
	}
}

func (p *pool) retire(l *lease) {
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
