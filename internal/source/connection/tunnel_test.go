package connection_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalag/internal/app"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/testkit/ports"
)

func failureOf(t *testing.T, settings connection.Settings) string {
	t.Helper()
	a := app.New(app.Config{Cluster: settings, NoSampling: true})
	defer a.Close()
	_, err := a.ListGroups(app.Call{Context: t.Context()}, app.ListArgs{})
	if err == nil || strings.Contains(err.Error(), "canary") {
		t.Fatalf("want an error with no secret, got %v", err)
	}
	return err.Error()
}

// scripted answers each message with the next reply, and then closes the connection.
func scripted(t *testing.T, replies ...string) string {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			message := make([]byte, 1024)
			for _, reply := range replies {
				_, _ = conn.Read(message)
				_, _ = io.WriteString(conn, reply)
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// The broker is up, so a connection that went round the tunnel would succeed.
func TestAFaultyTunnelIsNamedAndNeverBypassed(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	must(t, err)
	defer fake.Close()
	broker, closed := fake.ListenAddrs()[0], ports.Address(t)
	const signed, noPassword = "socks5://canary-user:canary-word@", "\x05\x00"
	for _, v := range []struct{ proxy, brokerMap, file, want string }{
		{proxy: signed + closed, want: "the proxy at " + closed + " cannot be reached; start it"},
		{proxy: signed + scripted(t, "\x05\x02", "\x01\x01"), want: "refused the username or the password"},
		{proxy: "socks5h://" + scripted(t, "\x05\xff"), want: "or wants one"},
		{proxy: signed + scripted(t, "HTTP/1.1 400 Bad Request\r\n\r\n"), want: "does not speak SOCKS5"},
		{proxy: signed + scripted(t, noPassword, "\x05\x05\x00\x01\x00\x00\x00\x00\x00\x00"), want: "cannot connect to it"},
		{proxy: signed + scripted(t, noPassword, ""), want: "cannot connect to it"}, // as ssh -D answers
		{proxy: signed + listen(t).Addr().String(), want: "did not connect to it within"},
		{proxy: "http://canary-user:canary-word@" + closed, want: "--proxy must be socks5://"},
		{proxy: closed, want: "--proxy must be socks5://"},
		{proxy: "socks5://" + closed + "/canary-word@" + closed, want: "percent-encoded"},
		{proxy: "socks5://" + closed + ":canary-user:canary-word", want: "--proxy must be socks5://"},
		{proxy: signed + closed, brokerMap: closed + "=" + broker, want: "the proxy at " + closed},
		{file: "kafka-lag.proxy=" + signed + closed, want: "the proxy at " + closed},
		{file: "kafka-lag.proxy=${PROXY}", want: "kafka-lag.proxy holds a ${VARIABLE}"},
		{file: "kafka-lag.porxy=" + signed + closed, want: "is unknown; use kafka-lag.proxy"},
		{file: "KAFKA_LAG_PROXY=" + signed + closed, want: "is unknown; use kafka-lag.proxy"},
		{brokerMap: broker + "=" + closed, want: "it is mapped to " + closed + ", which takes no connection"},
		{brokerMap: broker + "=" + scripted(t, ""), want: "a port-forward has lost its broker"},
		{brokerMap: broker + "=19092", want: "--broker-map: entry 1 is not ADVERTISED=LOCAL"},
		{brokerMap: broker + "=" + closed + ",user:canary-word@" + broker, want: "entry 2 is not ADVERTISED=LOCAL"},
		{brokerMap: broker + "=" + closed + "," + broker + "=" + broker, want: "is mapped to both"},
		{file: "kafka-lag.broker-map=" + closed + "=" + closed + ", \\\n  " + broker + "=" + closed, want: "it is mapped to " + closed},
	} {
		settings := connection.Settings{BootstrapServers: broker, CommandConfig: file(t, v.file), Proxy: v.proxy, BrokerMap: v.brokerMap}
		if text := failureOf(t, settings); !strings.Contains(text, v.want) {
			t.Errorf("want %q in: %s", v.want, text)
		}
	}
}

func TestWhoseProxyHolds(t *testing.T) {
	ofFlag, ofFile, broker := ports.Address(t), ports.Address(t), ports.Address(t)
	for _, v := range []struct{ name, line, want string }{
		{"", "kafka-lag.proxy=socks5://" + ofFile, "the proxy at " + ofFlag},
		{"prod", "kafka-lag.proxy=socks5://" + ofFile, "the proxy at " + ofFile},
		{"prod", "", "the proxy at " + ofFlag},
		{"prod", "kafka-lag.proxy=", "nothing listens there; check the port in bootstrap.servers"},
	} {
		settings := connection.Settings{Name: v.name, Proxy: "socks5://" + ofFlag, CommandConfig: file(t, "bootstrap.servers="+broker, v.line)}
		if text := failureOf(t, settings); !strings.Contains(text, v.want) {
			t.Errorf("want %q in: %s", v.want, text)
		}
	}
}

func TestHTTPServersFollowTheProxyUnlessListed(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	proxy := "kafka-lag.proxy=socks5://" + scripted(t, "\x05\x00", "")
	if err := get(t, server.URL, file(t, proxy)); !connection.ProxyFailed(err) {
		t.Errorf("the request went round the proxy: %v", err)
	}
	must(t, get(t, server.URL, file(t, proxy, "kafka-lag.no-proxy=other, 127.0.0.1")))

	endpoint, issued := tokenEndpoint(t, "canary-", 3600)
	route, err := connection.Settings{BootstrapServers: ports.Address(t), CommandConfig: file(t, proxy, endpoint, "sasl.jaas.config=M required clientId=id clientSecret='canary-';")}.Route()
	must(t, err)
	if err := connection.Authenticate(t.Context(), route); err == nil || !strings.Contains(err.Error(), "through the proxy") || issued.Load() > 0 {
		t.Errorf("%d tokens were issued: %v", issued.Load(), err)
	}
}

func get(t *testing.T, url, config string) error {
	services, err := connection.Settings{CommandConfig: config}.Services()
	must(t, err)
	transport := services.Transport()
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// After the first request Go has read the system's authorities for good, so on Linux too only the program can add to them.
func TestSSLCertFileIsReadOnEverySystem(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	if get(t, server.URL, "") == nil {
		t.Fatal("an unknown certificate was trusted")
	}
	t.Setenv("SSL_CERT_FILE", file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	must(t, get(t, server.URL, ""))
}

func TestARefusalOnWindowsIsKnown(t *testing.T) {
	for number, want := range map[syscall.Errno]bool{10061: true, 10060: false} {
		if err := fmt.Errorf("get: %w", &net.OpError{Op: "dial", Err: os.NewSyscallError("connectex", number)}); connection.Refused(err) != want {
			t.Error(err)
		}
	}
}
