package dump

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// An actuatorThread is one of Actuator's threaddump.
type actuatorThread struct {
	ThreadName, ThreadState, LockName, LockOwnerName string
	ThreadID                                         int64
	StackTrace                                       []struct {
		ClassName, MethodName, FileName string
		LineNumber                      int
	}
}

// A containedThread is one of Thread.dump_to_file. Before Java 25 it has no state and no lock.
type containedThread struct {
	TID                    json.Number
	Name, State, BlockedOn string
	ParkBlocker            struct{ Object string }
	MonitorsOwned          []struct{ Locks []string }
	Stack                  []string
}

// Document reads the JSON of Actuator's threaddump or of Thread.dump_to_file, and reports whether it was that.
func (r *Reader) Document(document []byte) (bool, error) {
	var dump struct {
		Threads    []actuatorThread
		ThreadDump struct {
			ThreadContainers []struct{ Threads []containedThread }
		}
	}
	if json.Unmarshal(document, &dump) != nil {
		return false, nil
	}
	containers := dump.ThreadDump.ThreadContainers
	if len(containers) == 0 && (len(dump.Threads) == 0 || dump.Threads[0].ThreadState == "") {
		return false, nil
	}
	r.EndOfInput()
	defer r.EndOfInput()
	for _, t := range dump.Threads {
		r.addActuatorThread(t)
	}
	for _, container := range containers {
		for _, t := range container.Threads {
			r.addContainedThread(t)
		}
	}
	return true, r.tooLarge()
}

func (r *Reader) addActuatorThread(t actuatorThread) {
	r.open = &thread{runtime: jvm, name: t.ThreadName, id: fmt.Sprint(t.ThreadName, "#", t.ThreadID)}
	r.open.state, r.open.holder = t.ThreadState, t.LockOwnerName
	r.open.await(t.LockName)
	for _, f := range t.StackTrace {
		r.add(javaFrame(fmt.Sprintf("at %s.%s(%s:%d)", f.ClassName, f.MethodName, cmp.Or(f.FileName, "Unknown Source"), max(0, f.LineNumber))))
	}
}

func (r *Reader) addContainedThread(t containedThread) {
	r.open = &thread{runtime: jvm, name: t.Name, id: t.Name + "#" + t.TID.String(), state: t.State, listed: true}
	r.open.await(cmp.Or(t.BlockedOn, t.ParkBlocker.Object))
	for _, monitors := range t.MonitorsOwned {
		r.open.holds = append(r.open.holds, monitors.Locks...)
	}
	for _, call := range t.Stack {
		r.add(javaFrame("at " + call))
	}
}
