package ports

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const firstPairVariable = "PORTS_TEST_FIRST_PAIR"

// TestMain lets the test binary stand in for another test process, which tries a given port first.
func TestMain(m *testing.M) {
	if first, err := strconv.Atoi(os.Getenv(firstPairVariable)); err == nil {
		address, _ := reserveFrom(first)
		fmt.Println(address)
		return
	}
	m.Run()
}

func TestAReservedPortIsGivenToNobodyElse(t *testing.T) {
	ours := netip.MustParseAddrPort(Address(t))
	pair := (int(ours.Port()) - lowest) / 2
	runtime.GC()
	if again, err := reserveFrom(pair); err != nil || again == ours {
		t.Errorf("this process got %s after %s: %v", again, ours, err)
	}
	other := exec.Command(os.Args[0])
	other.Env = append(os.Environ(), fmt.Sprint(firstPairVariable, "=", pair))
	out, err := other.Output()
	if theirs, _ := netip.ParseAddrPort(strings.TrimSpace(string(out))); err != nil || !theirs.IsValid() || theirs == ours {
		t.Errorf("another process got %s after %s: %v", out, ours, err)
	}
}

func TestAReservedPortRefusesUnlessItsOwnerListens(t *testing.T) {
	address := Address(t)
	accepts := func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}
	for range 2 {
		if accepts() {
			t.Fatal("it accepts with no listener")
		}
		listener, err := net.Listen("tcp", address)
		if err != nil || !accepts() || listener.Close() != nil {
			t.Fatalf("it cannot be listened on: %v", err)
		}
	}
}
