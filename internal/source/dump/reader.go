// Package dump finds the consumers in thread dumps: those of jstack, jcmd, Actuator, py-spy and Go's pprof.
// It keeps the names of frames and the plain start of threads' names, and no argument, local variable or message.
package dump

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/text/lazy"
)

const (
	// mostFrames bounds memory at some 100 MB. It is ten dumps of a thousand deep threads.
	mostFrames = 500_000
	// keptFrames of the service's own code leave some to choose from, where the innermost are an unknown library's.
	keptFrames = 8
)

// ErrTooLarge is for more dumps than it takes to see whether a thread moves.
var ErrTooLarge = fmt.Errorf("the thread dumps have over %d frames; give the latest three", mostFrames)

type runtime int

const (
	jvm runtime = iota
	python
	golang
)

// A thread is one stack of one dump.
type thread struct {
	runtime runtime
	// id tells it from others of its name, in the dumps of one process.
	name, id, state string
	frames          []frame
	// cpu is as the JVM prints it, and age is in seconds. blocked is how long a goroutine has waited.
	cpu     string
	age     float64
	blocked time.Duration
	// awaits is the address of a lock, and holds those of others. holder is set where the dump itself names it.
	awaits, lockClass, holder string
	holds                     []string
	// listed is true in a dump of Thread.dump_to_file, which alone has virtual threads.
	listed bool
	// alike counts the further goroutines that pprof gives as one stack.
	alike int
}

func (t *thread) count() int { return 1 + t.alike }

// A Reader is fed lines, one input after another. The zero one is ready.
type Reader struct {
	dumps [][]*thread
	// ids holds the threads of the present dump. It is nil between two dumps.
	ids map[string]bool
	// open is the thread whose stack is being read. It joins the dump with its first frame.
	open *thread
	// call is the function of a goroutine whose file comes on the next line.
	call   string
	frames int
}

var (
	javaThread = lazy.Regexp(`^"(.{0,300})" (?:#(\d+)|daemon |prio=|- Thread t@(\d+)|Id=(\d+))`)
	javaTimes  = lazy.Regexp(` cpu=([\d.,]+)ms elapsed=([\d.,]+)s`)
	// listedThread is of Thread.dump_to_file. From Java 25 on, it has a state and a time.
	listedThread = lazy.Regexp(`^#(\d{1,20}) "(.{0,300})"(?: virtual)?(?: ([A-Z_]{1,20}) \S+)?$`)
	// javaAddress differs between processes, where names and numbers do not.
	javaAddress  = lazy.Regexp(` tid=\w+`)
	javaLock     = lazy.Regexp(`^- (locked|waiting to lock|parking to wait for|)\s*<([\w$.@]{1,320})>(?: \(a ([\w$.]{1,300}))?`)
	pythonThread = lazy.Regexp(`^Thread (\w{1,20}) \(([\w+]{1,20})\)(?:: "(.{0,300})")?$`)
	goroutine    = lazy.Regexp(`^goroutine (\d{1,20}) (?:gp=.{0,80} )?\[([\w .()]{1,60})(?:, (\d{1,7}) minutes)?.*\](?: \{.*\})?:$`)
	// pprof with debug=1 counts the goroutines of each stack.
	goStack = lazy.Regexp(`^(\d{1,7}) @((?: 0x[0-9a-f]+)+)$`)
	goEntry = lazy.Regexp(`^#\s+0x[0-9a-f]+\s+([\w./%~()*\[\]-]{1,400})\+0x[0-9a-f]+\s+(\S.*)`)
)

// Line reports whether the line was part of a dump.
func (r *Reader) Line(line string) (bool, error) {
	line = strings.TrimSpace(strings.TrimLeft(line, "> `"))
	switch {
	case line == "":
		return false, nil
	case strings.HasPrefix(line, "Full thread dump ") || strings.HasPrefix(line, "Python v") || strings.HasPrefix(line, "goroutine profile: "):
		r.EndOfInput()
		return true, nil
	case r.open != nil && r.stackLine(line):
		return true, r.tooLarge()
	}
	// Anything else ends a stack, so that the trace of a log line is not taken for more of it.
	r.open, r.call = threadOf(line), ""
	return r.open != nil, nil
}

func (r *Reader) tooLarge() error {
	if r.frames > mostFrames {
		return ErrTooLarge
	}
	return nil
}

// EndOfInput ends the present dump.
func (r *Reader) EndOfInput() { r.ids, r.open = nil, nil }

// Frames counts those that were read.
func (r *Reader) Frames() int { return r.frames }

func threadOf(line string) *thread {
	var match []string
	matches := func(begins bool, pattern lazy.Pattern) bool {
		if begins {
			match = pattern().FindStringSubmatch(strings.Clone(line))
		}
		return match != nil
	}
	switch {
	case matches(line[0] == '"', javaThread):
		t := &thread{runtime: jvm, name: match[1], id: match[1] + "#" + match[2] + match[3] + match[4] + javaAddress().FindString(line)}
		if matches(true, javaTimes) {
			t.cpu = match[1]
			t.age, _ = strconv.ParseFloat(strings.Replace(match[2], ",", ".", 1), 64)
		}
		return t
	case matches(line[0] == '#', listedThread):
		return &thread{runtime: jvm, name: match[2], id: match[2] + "#" + match[1], state: match[3], listed: true}
	case matches(strings.HasPrefix(line, "Thread "), pythonThread):
		return &thread{runtime: python, name: cmp.Or(match[3], match[1]), id: match[1], state: match[2]}
	case matches(strings.HasPrefix(line, "goroutine "), goroutine):
		minutes, _ := strconv.Atoi(match[3])
		return &thread{runtime: golang, name: "goroutine " + match[1], id: match[1], state: match[2], blocked: time.Duration(minutes) * time.Minute}
	case matches(strings.Contains(line[:min(len(line), len("1000000 @ 0x"))], " @ 0x"), goStack):
		count, _ := strconv.Atoi(match[1])
		return &thread{runtime: golang, name: "goroutine", id: match[2], alike: max(0, count-1)}
	}
	return nil
}

func (r *Reader) stackLine(line string) bool {
	t := r.open
	switch t.runtime {
	case python:
		// The arguments and locals of --locals stand between the frames.
		return r.add(pythonFrame(line)) || line == "Arguments:" || line == "Locals:" || pythonLocal().MatchString(line)
	case golang:
		if match := goEntry().FindStringSubmatch(line); match != nil {
			return r.add(goFrame(match[1], match[2]))
		}
		if call := r.call; call != "" {
			r.call = ""
			return r.add(goFrame(call, line))
		}
		if match := goCall().FindStringSubmatch(line); match != nil {
			r.call = match[1]
		}
		return r.call != "" || strings.HasPrefix(line, "# labels: ")
	}
	if state, found := strings.CutPrefix(line, "java.lang.Thread.State: "); found {
		t.state = strings.Clone(state)
		return true
	}
	if match := javaLock().FindStringSubmatch(line); match != nil && len(t.holds) < mostLocks {
		if address := strings.Clone(match[2]); match[1] == "locked" || match[1] == "" {
			t.holds = append(t.holds, address)
		} else {
			t.awaits, t.lockClass = address, strings.Clone(match[3])
			t.await(address)
		}
	}
	if t.listed && r.add(javaFrame("at "+line)) { // as Java 21 writes it
		return true
	}
	return r.add(javaFrame(line)) || strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "Locked ownable")
}

// javaObject is an object as Java prints it by default: its class and its hash.
var javaObject = lazy.Regexp(`^([\w$.]{1,300})@\w{1,16}$`)

func (t *thread) await(object string) {
	if class := captured(javaObject, strings.Clone(object)); class != "" {
		t.awaits, t.lockClass = strings.Clone(object), class
	}
}

// mostLocks is far more than one thread holds.
const mostLocks = 64

var pythonLocal = lazy.Regexp(`^\w+: `)

func (r *Reader) add(f frame, found bool) bool {
	t := r.open
	if found && len(t.frames) == 0 {
		// A thread that comes again begins the next dump.
		if r.ids == nil || r.ids[t.id] {
			r.ids, r.dumps = map[string]bool{}, append(r.dumps, nil)
		}
		r.ids[t.id], r.dumps[len(r.dumps)-1] = true, append(r.dumps[len(r.dumps)-1], t)
	}
	if found {
		t.frames, r.frames = append(t.frames, f), r.frames+1
	}
	return found
}
