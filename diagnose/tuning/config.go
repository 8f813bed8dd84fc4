package tuning

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalag/diagnose"
)

// The Java client's keys.
const (
	maxPollRecords    = "max.poll.records"
	maxPollInterval   = "max.poll.interval.ms"
	sessionTimeout    = "session.timeout.ms"
	heartbeatInterval = "heartbeat.interval.ms"
	fetchBytes        = "fetch.max.bytes"
	partitionBytes    = "max.partition.fetch.bytes"
	strategy          = "partition.assignment.strategy"
	groupProtocol     = "group.protocol"
	autoCommit        = "enable.auto.commit"
	offsetReset       = "auto.offset.reset"
)

// numbers holds the value in force for each numeric key.
type numbers map[string]int

// defaults are those of the Java client since 3.0.
var defaults = numbers{
	maxPollRecords: 500, maxPollInterval: 300_000, sessionTimeout: 45_000, heartbeatInterval: 3000,
	fetchBytes: 50 << 20, partitionBytes: 1 << 20,
}

var placeholderPattern = regexp.MustCompile(`\$\{(?:env:)?([\w.-]+)(?::-?([^}]*))?\}`)

// placeholder splits ${NAME:fallback}.
func placeholder(value string) (variable, fallback string, found bool) {
	match := placeholderPattern.FindStringSubmatch(value)
	if match == nil {
		return "", "", false
	}
	return match[1], match[2], true
}

// value is what the file sets, or what it falls back on where it names a variable.
func (t *tuner) value(key string) string {
	if _, fallback, found := placeholder(t.Config[key]); found {
		return fallback
	}
	return t.Config[key]
}

// readNumbers takes each number from the file, else from the live members, else from the defaults.
func (t *tuner) readNumbers() error {
	t.current = maps.Clone(defaults)
	maps.Copy(t.current, t.liveNumbers())
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		text, set := t.Config[key]
		variable, _, indirect := placeholder(text)
		n, err := strconv.ParseInt(t.value(key), 10, 32)
		switch {
		case !set:
		case err == nil && (n > 0 || n == 0 && (key == fetchBytes || key == partitionBytes)):
			t.current[key] = int(n)
		case indirect:
			t.warn("The file takes %s from the variable %s, whose value is unknown: %d is assumed.", key, variable, t.current[key])
		default:
			return fmt.Errorf("%s must be a whole number from 1 to 2147483647, with no unit, separator, quotes or comment after it; the Java client would not start", key)
		}
	}
	return nil
}

// liveNumbers holds the timeouts on which all members agree.
func (t *tuner) liveNumbers() numbers {
	live := numbers{}
	if t.Live == nil {
		return live
	}
	var polls, sessions []int
	for _, m := range t.Live.LatestMembers() {
		polls, sessions = append(polls, int(m.RebalanceTimeout.Milliseconds())), append(sessions, int(m.SessionTimeout.Milliseconds()))
	}
	if polls = slices.Compact(polls); len(polls) == 1 && polls[0] > 0 {
		live[maxPollInterval] = polls[0]
	}
	if sessions = slices.Compact(sessions); len(sessions) == 1 && sessions[0] > 0 && t.Live.Group.Type == diagnose.Classic {
		live[sessionTimeout] = sessions[0]
	}
	return live
}

func (t *tuner) compareWithLive() {
	live := t.liveNumbers()
	for _, key := range slices.Sorted(maps.Keys(live)) {
		if live[key] != t.current[key] {
			t.warn("This file is not what is deployed: it has %s=%d, and the live members report %d.", key, t.current[key], live[key])
		}
	}
	if id := t.value("group.id"); t.Live != nil && id != "" && id != t.Live.Group.ID {
		t.warn("This file sets group.id to another group than the one asked about.")
	}
}

const java = "java"

// fileSigns are keys that only one client, or one framework around the Java client, reads.
var fileSigns = []struct {
	key    *regexp.Regexp
	client string
}{
	{regexp.MustCompile(`^spring\.`), "spring"},
	{regexp.MustCompile(`^(%[\w-]+\.)?(mp\.messaging|quarkus)\.`), "smallrye"},
	{regexp.MustCompile(`^(connector\.class|key\.converter)$`), "connect"},
	{regexp.MustCompile(`^application\.id$`), "streams"},
	{regexp.MustCompile(`^(metadata\.broker\.list|queued\.|enable\.auto\.offset\.store|enable\.partition\.eof|fetch\.wait\.max\.ms|sasl\.(username|mechanisms)|ssl\.ca\.)`), "librdkafka"},
}

func (t *tuner) detectClient() (client, evidence string) {
	if t.Client != "" {
		return t.Client, "The client argument."
	}
	keys := slices.Collect(maps.Keys(t.Config))
	for _, sign := range fileSigns {
		if slices.ContainsFunc(keys, sign.key.MatchString) {
			return sign.client, "Keys in the file that only it reads."
		}
	}
	if assignors := t.value(strategy); assignors != "" && !strings.Contains(assignors, ".") {
		return "librdkafka", "The file names its assignor as librdkafka does."
	}
	if slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(key, ".deserializer") || key == "sasl.jaas.config" }) {
		return java, "Keys in the file that only it reads."
	}
	if t.Live != nil {
		if client := t.Live.LikelyClient(); client != "" {
			return client, "The live members' client ids and subscriptions."
		}
	}
	if t.Config != nil {
		return java, "Assumed: with no other evidence, a .properties file means java. Pass client if it is another."
	}
	return java, "Assumed, with no evidence. Pass client if it is another."
}
