package connection

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// issuerTimeout bounds the wait for a token endpoint, AWS or a KDC. With a dial, it stays within ten seconds.
	issuerTimeout = 5 * time.Second
	// keptAtMost lets a change that the config file does not show, such as one to an AWS profile, take effect without a restart.
	keptAtMost = 10 * time.Minute
	// keptIfUndated covers the longest call.
	keptIfUndated = time.Minute
)

// A signInError is a failure to get credentials, with its fix. It wraps nothing: an issuer's
// own words may repeat a secret, and the client would take a network error for the broker's.
type signInError string

func (e signInError) Error() string { return string(e) }

// Every call connects anew, and to many brokers. These let them all share what an issuer gave.
var (
	keptCredentials sync.Map
	fetching        singleflight.Group
)

// A keeper holds the credentials of one set of settings until they are about to expire.
type keeper[T any] struct{ key string }

func keeperFor[T any](c, jaas *clientConfig) keeper[T] {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.path, c.values, jaas.values))
	return keeper[T]{string(key[:])}
}

type kept[T any] struct {
	credentials T
	until       time.Time
}

// get calls fetch if nothing is kept. That gives the time of expiry, or zero if the issuer did not say.
func (r keeper[T]) get(fetch func(context.Context) (T, time.Time, error)) (T, error) {
	shared, err, _ := fetching.Do(r.key, func() (any, error) {
		if k, found := keptCredentials.Load(r.key); found && time.Now().Before(k.(kept[T]).until) {
			return k, nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), issuerTimeout) // no one call's context, since others may be waiting
		defer cancel()
		credentials, expires, err := fetch(ctx)
		life := keptIfUndated
		if !expires.IsZero() {
			life = min(time.Until(expires)*4/5, keptAtMost) // Java too renews at four fifths
		}
		k := kept[T]{credentials, time.Now().Add(life).Round(0)} // by the wall clock, which runs on while a laptop sleeps
		if err == nil {
			keptCredentials.Store(r.key, k)
		}
		return k, err
	})
	return shared.(kept[T]).credentials, err
}

func (r keeper[T]) forget() { keptCredentials.Delete(r.key) }
