package connection

import "context"

// Authenticate gets the credentials for a first connection, and opens none to a broker.
func Authenticate(ctx context.Context, r Route) error {
	_, _, err := r.auth.mechanism.Authenticate(ctx, r.Brokers[0])
	return err
}
