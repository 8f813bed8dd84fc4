// Package offline makes observations of what people hand over where there is no access: pastes, logs, dumps, metrics and captures, in any mix.
package offline

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
	"kafkalag/internal/source/dump"
	"kafkalag/internal/source/logs"
	"kafkalag/internal/source/metrics"
	"kafkalag/internal/source/paste"
	"kafkalag/internal/source/pods"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

const (
	// MaxBytes is the most that is read in one call, once unpacked. It takes well under the deadline of a call.
	MaxBytes = 1 << 30
	// longestLine holds a JSON line with a deep stack trace. A longer one is read in parts.
	longestLine = 256 << 10
)

// ErrTooLarge is for more than MaxBytes.
var ErrTooLarge = errors.New("the input is over the limit of 1 GB, unpacked; give the latest files, or the last hour of them")

// ErrTooSlow is for an input that outlasts the deadline.
var ErrTooSlow = errors.New("it took too long; give the latest files, or the last hour of them")

// An Input is a file, or the text of a call. Name is how messages refer to it, and Path is blank unless it is a file.
type Input struct {
	Name, Path string
	io.Reader
}

// Evidence is all that some inputs hold.
type Evidence struct {
	group      string
	pastes     paste.Reader
	logs       *logs.Reader
	captures   map[string][]*observation.Observation
	budget     capture.Budget
	dumps      dump.Reader
	pods       pods.Reader
	metrics    *metrics.Reader
	connectors map[string]*observation.Connector
	// tasks counts those of all connectors.
	tasks int
	// document is the JSON that is being gathered, and documents counts those that were understood.
	document  *document
	documents int
	// inputs counts them all, and unread names those in which nothing was understood.
	inputs int
	unread []string
	// logged is true once a line of a log was understood.
	logged bool
	// blank is true while all inputs are empty.
	blank bool
	// place is the line that is being read.
	place observation.LogPlace
	// left is what remains of MaxBytes.
	left int64
}

// Read streams the inputs. Of logs, it keeps only what concerns the group, unless that is blank.
func Read(ctx context.Context, group string, inputs ...Input) (*Evidence, error) {
	return ReadUntil(ctx, group, time.Time{}, inputs...)
}

// ReadUntil is Read without what was logged after a past moment, unless that is zero.
func ReadUntil(ctx context.Context, group string, moment time.Time, inputs ...Input) (*Evidence, error) {
	e := &Evidence{group: group, captures: map[string][]*observation.Observation{}, inputs: len(inputs), left: MaxBytes, blank: true}
	e.logs = logs.NewReader(func(name string) bool { return group == "" || e.asksFor(name) })
	e.metrics, e.connectors = metrics.NewReader(&e.pastes), map[string]*observation.Connector{}
	e.logs.StopAt(moment, time.Now())
	for _, in := range inputs {
		err := e.read(ctx, in)
		if errors.Is(err, context.DeadlineExceeded) {
			err = ErrTooSlow
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", in.Name, err)
		}
	}
	return e, nil
}

// asksFor also knows an odd id as results show it.
func (e *Evidence) asksFor(name string) bool { return name == e.group || quote.Text(name) == e.group }

// unpack gives an input's text, and counts it against what is left.
func unpack(ctx context.Context, in io.Reader, left *int64) (io.Reader, error) {
	raw := bufio.NewReader(in)
	var r io.Reader = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(raw)
		if err != nil {
			return nil, errDamagedArchive
		}
		r = archive{unpacked}
	}
	return transform.NewReader(meter{ctx, r, left}, unicode.BOMOverride(transform.Nop)), nil
}

func (e *Evidence) read(ctx context.Context, in Input) error {
	r, err := unpack(ctx, in, &e.left)
	if err != nil {
		return err
	}
	before, captured := e.understood(), false
	text := bufio.NewReaderSize(r, longestLine)
	e.place = observation.LogPlace{File: in.Path, Line: 1}
	for {
		head, err := text.Peek(longestLine)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if !captured && isBinary(head) {
			return errBinary
		}
		e.blank = e.blank && len(bytes.TrimSpace(head)) == 0
		start := captureIn(head)
		if start < 0 {
			if r = text; isArray(head) {
				if r, err = e.readArray(text); err != nil {
					return err
				}
			}
			if err := e.readLines(r); err != nil {
				return err
			}
			break
		}
		if err := e.readLines(io.LimitReader(text, int64(start))); err != nil {
			return err
		}
		if !captured {
			if err := measureCaptures(ctx, in, e.budget); err != nil {
				return err
			}
		}
		if err := e.readCapture(text); err != nil {
			return err
		}
		captured = true
	}
	if err := errors.Join(e.dropDocument(), e.metrics.EndOfInput()); err != nil {
		return err
	}
	e.dumps.EndOfInput()
	e.pastes.EndOfInput()
	e.pods.EndOfInput()
	logged := e.logs.EndOfInput()
	if e.logged = e.logged || logged; !logged && !captured && e.understood() == before {
		e.unread = append(e.unread, in.Name)
	}
	return nil
}

func (e *Evidence) readCapture(text *bufio.Reader) error {
	var file bytes.Buffer
	if err := e.budget.Copy(&file, text); err != nil {
		return err
	}
	o, err := capture.Decode(file.Bytes())
	if err != nil {
		return err
	}
	e.captures[o.Group.ID] = append(e.captures[o.Group.ID], o)
	return nil
}

// understood grows with all that is read but logs and captures.
func (e *Evidence) understood() int {
	return e.pastes.Rows() + e.dumps.Frames() + e.metrics.Samples() + e.documents + e.pods.Lines
}

var errBinary = errors.New("it is binary, and not text; unpack it if it is an archive other than gzip, or save it as UTF-8")

// isBinary allows for the zeros with which a log begins that was truncated while it was open.
func isBinary(head []byte) bool {
	const sample, controlsIn = 4096, 50
	head = bytes.TrimLeft(head, "\x00")
	head = head[:min(len(head), sample)]
	return list.Count(head, func(b byte) bool { return b < '\a' || b > '\r' && b < '\x1a' })*controlsIn > len(head)
}

// captureIn gives the offset at which a capture begins, or -1.
func captureIn(head []byte) int {
	before, _, marked := bytes.Cut(head, []byte(`"`+capture.Format+`"`))
	if !marked || !bytes.HasSuffix(bytes.TrimRight(before, ": \t\r\n"), []byte(`"format"`)) {
		return -1
	}
	if line := bytes.LastIndex(before, []byte("\n{")); line >= 0 || head[0] == '{' {
		return line + 1 // the mark need not be its first field
	}
	return bytes.LastIndexByte(before, '{')
}

var colours = lazy.Regexp("\x1b\\[[0-9;?]*[a-zA-Z]")

func (e *Evidence) readLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, longestLine)
	cut := false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		if cut = advance == 0 && len(data) == longestLine; cut {
			return len(data), data, nil
		}
		return advance, line, err
	})
	for lines.Scan() {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			if strings.IndexByte(line, '\x1b') >= 0 {
				line = colours().ReplaceAllString(line, "")
			}
			if err := e.line(line); err != nil {
				return err
			}
		}
		if !cut {
			e.place.Line++
		}
	}
	return lines.Err()
}

// A meter ends the reading at the limit, and when the call is over.
type meter struct {
	ctx  context.Context
	r    io.Reader
	left *int64
}

func (m meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	if *m.left -= int64(n); *m.left < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}

var errDamagedArchive = errors.New("its gzip data is damaged or cut short; copy it again, or give what zcat can save of it")

// An archive says in plain words what gzip's errors mean.
type archive struct{ *gzip.Reader }

func (a archive) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errDamagedArchive
	}
	return n, err
}
