//go:build kafka && slow

package errors

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

var record = flag.Bool("record", false, "rewrite the logs and captures in internal/app/offline/testdata/errors")

// patience is for a fault to last the minute that it must, in a client that is slow to start.
const patience = 150 * time.Second

// causes has what is staged in every library, by the finding that must name it.
var causes = map[string][]string{
	"client-refused":     {"password", "tls", "group-acl", "topic-acl", "session", "assignor", "full"},
	"broker-unreachable": {"advertised", "dns"},
	"sink-failing":       {"sink"},
	"consumer-died":      {"memory"},
}

type incident struct{ library, fault, cause string }

func (i incident) group() string { return i.library + "-" + i.fault }

func incidents() []incident {
	all := []incident{
		{"kafkajs", "codec", "client-refused"}, {"kafka-python", "codec", "client-refused"}, {"aiokafka", "codec", "client-refused"},
		{"streams", "bug", "consumer-died"},
	}
	for _, library := range []string{"java", "librdkafka", "kafka-python", "aiokafka", "kafkajs", "franz-go", "sarama", "kafka-go"} {
		for cause, faults := range causes {
			for _, fault := range faults {
				all = append(all, incident{library, fault, cause})
			}
		}
	}
	// aiokafka logs the error of a full group as an unknown one.
	return slices.DeleteFunc(all, func(i incident) bool { return i.group() == "aiokafka-full" })
}

func TestErrorsOfRealClients(t *testing.T) {
	binary, err := mcptest.Build(t.TempDir())
	must(t, err)
	s, all := newSite(t), incidents()
	for _, i := range all {
		s.prepare(t, i.group(), i.fault)
	}
	for _, i := range all {
		s.start(t, i.library, i.group(), i.fault)
	}
	agent := binary.Serve(t, "--workspace", s.workspace, "--bootstrap-server", s.kafka.Plain, "--no-sampling")
	// The incidents run side by side, so they share one deadline.
	deadline := time.Now().Add(patience)
	// expect asks with the broker or without, until the first fault is the cause. A blank cause is none.
	expect := func(t *testing.T, group, cause string, live bool) (text string) {
		t.Helper()
		tool, args := "diagnose_offline", mcptest.Args{"group": group, "paths": []string{group + ".log"}}
		if live {
			tool, args = "diagnose_group", mcptest.Args{"group": group, "window_seconds": 0, "log_paths": []string{group + ".log"}}
		}
		var wrong error
		kafkatest.Eventually(t, func() error {
			answer, err := agent.Try(t, tool, args)
			faults := slices.DeleteFunc(answer.Findings, func(f mcptest.Finding) bool { return f.Severity == "info" })
			if text, wrong = answer.Text, err; err == nil && append(faults, mcptest.Finding{})[0].Code != cause {
				wrong = fmt.Errorf("%s: want %q, got %s", tool, cause, text)
			}
			if time.Now().After(deadline) {
				return nil
			}
			return wrong
		})
		if wrong != nil {
			t.Error(wrong)
		}
		return text
	}
	capture := func(t *testing.T, group, name string) {
		s.run(t, string(binary), "capture", group, "--bootstrap-server", s.kafka.Plain, "--window-seconds", "0", "-o", name+".capture")
		text, err := os.ReadFile(filepath.Join(s.workspace, name+".capture"))
		must(t, err)
		save(t, name+".capture", string(text))
	}

	for _, i := range all {
		t.Run(i.group(), func(t *testing.T) {
			defer func() { save(t, i.group()+".log", s.log(t, i.group())) }()
			expect(t, i.group(), i.cause, false)
			if i.library == "streams" {
				i.cause = "poison-record" // the broker shows that the commit stands at the record on which it died
			}
			if text := expect(t, i.group(), i.cause, true); i.fault == "advertised" && !strings.Contains(text, "The cluster itself is well") {
				t.Error(text)
			}
			if i.library == "java" && slices.Contains([]string{"advertised", "assignor", "sink", "memory"}, i.fault) {
				capture(t, i.group(), i.group())
			}
		})
	}

	s.mendAddress(t)
	deadline = time.Now().Add(patience)
	for _, i := range slices.DeleteFunc(all, func(i incident) bool { return i.fault != "advertised" }) {
		t.Run(i.library+"-mended", func(t *testing.T) {
			defer func() { save(t, i.library+"-mended.log", s.log(t, i.group())) }()
			if expect(t, i.group(), "", true); i.library == "librdkafka" { // it logs no recovery, so only the broker shows one
				capture(t, i.group(), "librdkafka-mended")
			} else {
				expect(t, i.group(), "", false)
			}
		})
	}
}

func save(t *testing.T, name, text string) {
	if !*record {
		return
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := zip.Write([]byte(text))
	path := filepath.Join("../../internal/app/offline/testdata/errors", name+".gz")
	must(t, errors.Join(err, zip.Close(), os.WriteFile(path, packed.Bytes(), 0o600)))
}
