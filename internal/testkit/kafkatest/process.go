//go:build kafka

package kafkatest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// A process ends when its standard input closes.
type process struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
	log   *os.File
}

// start writes standard error to a log in scratch, and standard output too unless it is given a writer.
func start(scratch string, stdout io.Writer, program string, args ...string) (*process, error) {
	log, err := os.CreateTemp(scratch, "*.log")
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(program, args...), log: log}
	if p.cmd.Stdout, p.cmd.Stderr = stdout, log; stdout == nil {
		p.cmd.Stdout = log
	}
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return p, p.cmd.Start()
}

// stop can be called twice. The process has no exit status worth reading.
func (p *process) stop() {
	_ = p.stdin.Close()
	_ = p.cmd.Wait()
	_ = p.log.Close()
}

// tail is the end of the log, for a failure's message.
func (p *process) tail() string {
	const enough = 4000
	text, _ := os.ReadFile(p.log.Name())
	return string(text[max(0, len(text)-enough):])
}

// patience is how long a condition may take on a busy machine. Nothing waits this long when all is well.
const patience = 6 * time.Minute

// Await tries until attempt gives no error.
func Await(attempt func() error) error {
	const interval = 500 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(interval) {
		err := attempt()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("still not so after %s: %w", patience, err)
		}
	}
}

// Eventually fails the test if attempt never stops giving an error.
func Eventually(t testing.TB, attempt func() error) {
	t.Helper()
	must(t, Await(attempt))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
