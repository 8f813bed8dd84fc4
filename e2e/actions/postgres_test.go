//go:build kafka && slow && linux

package actions

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/ports"
)

// nobody runs the server where the test is root, which PostgreSQL refuses to be.
const nobody = 65534

// A postgres is a server on loopback, with a database for each service.
type postgres struct{ bin, host, port string }

func startPostgres(t *testing.T) postgres {
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(servers) == 0 {
		t.Fatal("install Debian's package postgresql")
	}
	p := postgres{bin: filepath.Dir(servers[0])}
	p.host, p.port, _ = net.SplitHostPort(ports.Address(t))
	// Another user cannot enter the test's own folder.
	data, err := os.MkdirTemp("", "postgres") //nolint:usetesting
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(data) })
	process := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Getuid() == 0 {
		process.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(data, nobody, nobody))
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(p.bin, program), append(args, "-D", data)...)
		cmd.Dir, cmd.SysProcAttr = data, process
		return cmd
	}
	run(t, command("initdb", "--no-sync", "--auth=trust", "--username=shop"))
	server := command("postgres", "-h", p.host, "-p", p.port, "-k", "", "-c", "fsync=off", "-c", "max_connections=300")
	must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGQUIT), server.Wait() })
	kafkatest.Eventually(t, func() error { return p.psql("postgres", "-c", "select").Run() })
	return p
}

func (p postgres) psql(database string, args ...string) *exec.Cmd {
	connection := []string{"-XqAt", "-v", "ON_ERROR_STOP=1", "-h", p.host, "-p", p.port, "-U", "shop", "-d", database}
	return exec.Command(filepath.Join(p.bin, "psql"), append(connection, args...)...)
}

// create gives the database's URL.
func (p postgres) create(t *testing.T, database string) string {
	run(t, p.psql("postgres", "-c", fmt.Sprintf("create database %q", database)))
	run(t, p.psql(database, "-f", "testdata/schema.sql"))
	return fmt.Sprintf("jdbc:postgresql://%s:%s/%s?user=shop", p.host, p.port, database)
}

// lockTable leaves a transaction open, as a forgotten migration does.
func (p postgres) lockTable(t *testing.T, database string) {
	session := p.psql(database)
	statements, err := session.StdinPipe()
	must(t, err)
	must(t, session.Start())
	t.Cleanup(func() { _, _ = statements.Close(), session.Wait() })
	_, err = fmt.Fprintln(statements, "begin; lock table orders;")
	must(t, err)
}

// endBlockers ends the idle transactions that others wait for, and fails where there is none.
func (p postgres) endBlockers(t *testing.T, database string) {
	const statement = `select pg_terminate_backend(pid) from pg_stat_activity
		where datname = current_database() and state = 'idle in transaction'
		and pid in (select unnest(pg_blocking_pids(pid)) from pg_stat_activity)`
	if strings.TrimSpace(run(t, p.psql(database, "-c", statement))) == "" {
		t.Fatalf("nothing blocks the database of %s", database)
	}
}
