//go:build kafka

package harmless

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

func (l *lab) backlog(t *testing.T, group, topic string, records int) {
	l.kafka.CreateTopic(t, topic, 1)
	l.kafka.Produce(t, kafkatest.Records(topic, 0, records, time.Hour, 10*time.Minute))
	l.kafka.Commit(t, group, topic, 0)
}

func (l *lab) deletedTopic(t *testing.T) {
	const group = "bereft"
	l.backlog(t, group, "kept", 10)
	l.backlog(t, group, "doomed", 500)
	if lag := l.agent.Call(t, "partition_lag", args{"group": group}); *lag.TotalLag != 510 || lag.Partial {
		t.Fatal(lag.Text)
	}
	_, err := l.kafka.Admin.DeleteTopic(t.Context(), "doomed")
	must(t, err)
	kafkatest.Eventually(t, func() error {
		lag := l.agent.Call(t, "partition_lag", args{"group": group})
		if *lag.TotalLag != 510 && !lag.Partial {
			t.Fatalf("the deletion reads as less lag: %s", lag.Text)
		}
		if !strings.Contains(lag.Text, `\"doomed\" has been deleted`) {
			return errors.New(lag.Text)
		}
		return nil
	})

	l.kafka.Client.PurgeTopicsFromClient("doomed")
	// The new log is longer than the old, so that only the topic's id tells them apart.
	l.kafka.CreateTopic(t, "doomed", 1)
	l.kafka.Produce(t, kafkatest.Records("doomed", 0, 5000, time.Hour, 10*time.Minute))
	if lag := l.agent.Call(t, "partition_lag", args{"group": group}); !lag.Partial || !strings.Contains(lag.Text, "recreated") {
		t.Errorf("a new topic with no commit reads as less lag: %s", lag.Text)
	}
	l.kafka.Commit(t, group, "doomed", 0)
	d := l.agent.Call(t, "diagnose_group", args{"group": group, "window_seconds": 0})
	if *d.TotalLag != 5010 || d.Partial || !strings.Contains(d.Text, "recreated") || !strings.Contains(d.Text, `"in_per_second":0,`) {
		t.Errorf("the old log's end must not make a rate with the new one's: %s", d.Text)
	}
}

// hiddenTopic has a group with no members, whose commits on the topic the coordinator leaves out without an error.
func (l *lab) hiddenTopic(t *testing.T) {
	const group = "half-seen"
	l.backlog(t, group, "plain", 10)
	l.backlog(t, group, "secret", 500)
	lagSeenBy := func(user string) mcptest.Answer {
		return l.binary.Serve(t, "--bootstrap-server", l.kafka.SASL, "--command-config", configOf(t, user)).Call(t, "partition_lag", args{"group": group})
	}
	if lag := lagSeenBy(kafkatest.Describer); !strings.Contains(lag.Text, "would be missed") {
		t.Errorf("without the offsets log, the answer must own up to what it cannot notice: %s", lag.Text)
	}
	_, err := l.kafka.Admin.CreateACLs(t.Context(), kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral).Deny("User:"+kafkatest.Reader).Topics("secret").Operations(kadm.OpAll))
	must(t, err)
	kafkatest.Eventually(t, func() error {
		lag := lagSeenBy(kafkatest.Reader)
		if *lag.TotalLag == 510 {
			return errors.New("the ACL is not in force yet")
		}
		if !lag.Partial || !strings.Contains(lag.Text, `\"secret\" is left out`) {
			t.Errorf("the offsets log gives the topic away: %s", lag.Text)
		}
		return nil
	})
}
