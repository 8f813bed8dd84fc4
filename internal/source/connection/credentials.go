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
	// longestCaching lets a change that the config file does not show, such as one to an AWS profile, take effect without a restart.
	longestCaching = 10 * time.Minute
	// cachingWithoutExpiry covers the longest call.
	cachingWithoutExpiry = time.Minute
)

// A credentialsError is a failure to get credentials, with its fix. It wraps nothing: an issuer's
// own words may repeat a secret, and the client would take a network error for the broker's.
type credentialsError string

func (e credentialsError) Error() string { return string(e) }

// Each connection authenticates, and there are many. These let them all share what an issuer gave.
var (
	cachedCredentials sync.Map
	fetching          singleflight.Group
)

// A cache holds the credentials of one set of settings until they are about to expire.
type cache[T any] struct{ key string }

func cacheFor[T any](c, jaas *clientConfig) cache[T] {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.path, c.values, jaas.values))
	return cache[T]{string(key[:])}
}

type cached[T any] struct {
	credentials T
	until       time.Time
}

// get calls fetch if nothing is cached. That gives the time of expiry, or zero if the issuer did not say.
func (r cache[T]) get(fetch func(context.Context) (T, time.Time, error)) (T, error) {
	shared, err, _ := fetching.Do(r.key, func() (any, error) {
		if k, found := cachedCredentials.Load(r.key); found && time.Now().Before(k.(cached[T]).until) {
			return k, nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), issuerTimeout) // no one call's context, since others may be waiting
		defer cancel()
		credentials, expires, err := fetch(ctx)
		life := cachingWithoutExpiry
		if !expires.IsZero() {
			life = min(time.Until(expires)*4/5, longestCaching) // Java too renews at four fifths
		}
		k := cached[T]{credentials, time.Now().Add(life).Round(0)} // by the wall clock, which runs on while a laptop sleeps
		if err == nil {
			cachedCredentials.Store(r.key, k)
		}
		return k, err
	})
	return shared.(cached[T]).credentials, err
}

func (r cache[T]) forget() { cachedCredentials.Delete(r.key) }
