package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func faultyJob() { panic("out of range") }

func TestAPanicKeepsItsStack(t *testing.T) {
	finished := false
	defer func() {
		shown := fmt.Sprint(recover())
		if !strings.HasPrefix(shown, "out of range") || !strings.Contains(shown, "parallel.faultyJob") || !finished {
			t.Errorf("the other job finished: %t; the panic: %s", finished, shown)
		}
	}()
	Run(func() { Run(faultyJob) }, func() { finished = true })
}
