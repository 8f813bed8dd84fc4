// Package ports gives tests loopback ports that stay theirs while nothing listens there.
//
// A port that was found by listening on port 0 is free for anyone once it is closed. These lie below the
// range from which Linux, macOS and Windows pick, and each is reserved by a listener on the port after it.
// That keeps out other test processes, and ends with this one however it ends.
package ports

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"
)

const lowest, pairs = 20_000, 6000

// reservations keeps the listeners from the garbage collector, which would close them.
var reservations sync.Map

// Reserve gives an address that refuses connections until the caller listens there, and again afterwards.
func Reserve() (netip.AddrPort, error) { return reserveFrom(rand.N(pairs)) }

// Address is Reserve for a test, as HOST:PORT.
func Address(t testing.TB) string {
	t.Helper()
	address, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	return address.String()
}

func reserveFrom(first int) (_ netip.AddrPort, err error) {
	for i := range pairs {
		port := lowest + 2*((first+i)%pairs)
		if err = reserve(port); err == nil {
			return loopback(port), nil
		}
	}
	return netip.AddrPort{}, fmt.Errorf("no port from %d on is free: %w", lowest, err)
}

func reserve(port int) error {
	reservation, err := net.Listen("tcp", loopback(port+1).String())
	if err != nil {
		return err
	}
	trial, err := net.Listen("tcp", loopback(port).String()) // a program that is no test may have it
	if err != nil {
		return errors.Join(err, reservation.Close())
	}
	reservations.Store(port, reservation)
	return trial.Close()
}

func loopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}
