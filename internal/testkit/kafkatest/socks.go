//go:build kafka && linux

package kafkatest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"kafkalag/internal/testkit/ports"
)

// A Proxy is Debian's microsocks. To it, and to nothing else, HiddenName is HiddenHost.
type Proxy struct {
	Address string
	// Stop can be called twice.
	Stop    func()
	options []string
}

// StartProxy runs a SOCKS5 server until the test ends. The options are those of microsocks.
func StartProxy(t testing.TB, options ...string) *Proxy {
	t.Helper()
	p := &Proxy{Address: ports.Address(t), options: options}
	p.Start(t)
	return p
}

// Start runs a proxy that was stopped, at the same address.
func (p *Proxy) Start(t testing.TB) {
	t.Helper()
	hosts := filepath.Join(t.TempDir(), "hosts")
	must(t, os.WriteFile(hosts, []byte(HiddenHost+" "+HiddenName+"\n"), 0o600))
	host, port, _ := net.SplitHostPort(p.Address)
	cmd := exec.Command(debianFile(t, "usr/bin/microsocks"), append([]string{"-i", host, "-p", port}, p.options...)...)
	cmd.Env = []string{"LD_PRELOAD=" + debianFile(t, "usr/lib/*/libnss_wrapper.so"), "NSS_WRAPPER_HOSTS=" + hosts}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	p.Stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(p.Stop)
	Eventually(t, func() error {
		conn, err := net.Dial("tcp", p.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// debianFile finds a file that is installed, or that .ci/run has unpacked.
func debianFile(t testing.TB, pattern string) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	for _, root := range []string{"/", filepath.Join(cache, "kafka-lag", "socks")} {
		if found, _ := filepath.Glob(filepath.Join(root, pattern)); found != nil {
			return found[0]
		}
	}
	t.Fatalf("there is no %s; install Debian's microsocks and libnss-wrapper", pattern)
	return ""
}
