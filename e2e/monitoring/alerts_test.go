//go:build kafka

package monitoring

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/monitoring"
)

const (
	// A story is healthy until its turn, and then runs on until its end.
	turn, storyEnd = 20 * time.Minute, 55 * time.Minute
	scrapeInterval = 30 * time.Second
)

// A scene is what can go wrong with a simulated group that reads three partitions.
type scene struct {
	// input and speed are records a second, for each partition.
	input, speed [3]float64
	// members holds their ids, and kept is how many records a log retains.
	members     []string
	kept        float64
	deadLetters float64
	// marker leaves a lag of one, and uncommitted adds a partition that has no commit.
	marker, uncommitted, exporterDown bool
}

// A story changes the scene, given the time since its turn. fires is every alert that it must raise, and no other may.
type story struct {
	name  string
	stage func(s *scene, since time.Duration)
	fires []string
}

func all3(x float64) [3]float64 { return [3]float64{x, x, x} }

var stories = []story{
	{"healthy sawtooth", func(s *scene, _ time.Duration) { s.uncommitted = true }, nil},
	{"sawtooth at a hundred times the traffic", func(s *scene, _ time.Duration) { s.input, s.speed = all3(10_000), all3(20_000) }, nil},
	{"burst that drains in 25 minutes", func(s *scene, since time.Duration) {
		if s.kept = 160_000; since < 10*time.Second {
			s.input = all3(15_000)
		}
	}, nil},
	{"input that pauses for 8 minutes", func(s *scene, since time.Duration) {
		if since < 8*time.Minute {
			s.input = all3(0)
		}
	}, nil},
	{"rolling deploy with a surge", func(s *scene, since time.Duration) {
		step := int(since / (90 * time.Second))
		for i := range min(3, (step+1)/2) {
			s.members[i] += "-new"
		}
		if step < 6 && step%2 == 0 {
			s.members = append(s.members, "surge")
		}
	}, nil},
	{"restart within a minute", func(s *scene, since time.Duration) {
		if since < time.Minute {
			s.members = nil
		}
	}, nil},
	{"the odd dead letter", func(s *scene, _ time.Duration) { s.deadLetters = 0.01 }, nil},

	{"input stops", func(s *scene, _ time.Duration) { s.input = all3(0) }, []string{"KafkaInputStopped"}},
	{"input ends in a marker, and expires", func(s *scene, _ time.Duration) {
		s.input, s.marker, s.kept = all3(0), true, 1
	}, []string{"KafkaInputStopped"}},
	{"a little too slow", func(s *scene, _ time.Duration) { s.speed = all3(88) }, []string{"KafkaLagGrowing"}},
	{"far behind, and hardly gaining", func(s *scene, since time.Duration) {
		if s.speed = all3(103); since < time.Second {
			s.input = all3(60_000)
		}
	}, []string{"KafkaTimeLagHigh"}},
	{"poison record", func(s *scene, _ time.Duration) { s.speed[1] = 0 }, []string{"KafkaLagGrowing", "KafkaPartitionStuck", "KafkaTimeLagHigh"}},
	{"stuck on a quiet topic", func(s *scene, since time.Duration) {
		if s.speed[1] = 0; since > 5*time.Second {
			s.input = all3(0)
		}
	}, []string{"KafkaInputStopped", "KafkaPartitionStuck", "KafkaTimeLagHigh"}},
	{"gone at lag zero", func(s *scene, since time.Duration) {
		if s.input = all3(0); since > 2*time.Minute {
			s.members = nil
		}
	}, []string{"KafkaInputStopped", "KafkaNoMembers"}},
	{"one member lost", func(s *scene, _ time.Duration) { s.members = s.members[:2] }, []string{"KafkaFewerMembers"}},
	{"storm at the default poll interval", func(s *scene, since time.Duration) {
		if s.members[0] += fmt.Sprint("-", int(since/(5*time.Minute))); since%(5*time.Minute) >= 4*time.Minute {
			s.members = s.members[1:]
		}
	}, []string{"KafkaMemberChurn"}},
	{"near a size limit", func(s *scene, since time.Duration) {
		if s.speed, s.kept = all3(103), 70_000; since < time.Second {
			s.input = all3(60_000)
		}
	}, []string{"KafkaLagNearRetention", "KafkaTimeLagHigh"}},
	{"dead letters", func(s *scene, _ time.Duration) { s.deadLetters = 10 }, []string{"KafkaDeadLettersGrowing"}},
	{"exporter down", func(s *scene, _ time.Duration) { s.exporterDown = true }, []string{"KafkaLagMetricsMissing"}},
}

// play gives what each scrape finds: nil while the exporter is down. Commits drift against
// the scrapes, as real ones do, which turns a sawtooth into slow ramps.
func (st story) play(group string, cadence time.Duration) []*snapshot {
	const first = 10_000_000
	var scrapes []*snapshot
	var ends [3][]float64
	end, position, committed := all3(first), all3(first), all3(first)
	dead, nextCommit := 0.0, time.Duration(0)
	for now := time.Duration(0); now <= storyEnd; now += time.Second {
		s := scene{input: all3(100), speed: all3(200), members: []string{"a", "b", "c"}, kept: first}
		if now >= turn {
			st.stage(&s, now-turn)
		}
		commits := now >= nextCommit
		if commits {
			nextCommit += cadence * 98 / 100
		}
		shot := &snapshot{group: group, members: len(s.members)}
		for i := range end {
			end[i] += s.input[i]
			ends[i] = append(ends[i], end[i])
			p := partition{topic: "orders.v1", index: i, read: true}
			if len(s.members) > 0 {
				p.owner, position[i] = s.members[(i+len(s.members)/4)%len(s.members)], min(end[i], position[i]+s.speed[i])
				if commits {
					committed[i] = position[i]
				}
			}
			p.start, p.end, p.committed = int64(max(0, min(committed[i], end[i]-s.kept))), int64(end[i]), int64(committed[i])
			p.age = time.Duration(len(ends[i])-sort.SearchFloat64s(ends[i], committed[i]+1)) * time.Second
			if s.marker {
				p.end, p.age = p.end+1, now-turn
			}
			shot.parts = append(shot.parts, p)
		}
		if s.uncommitted {
			shot.parts = append(shot.parts, partition{topic: "orders.v1", index: 3, read: true, committed: -1, end: 5000, owner: "a"})
		}
		dead += s.deadLetters
		shot.parts = append(shot.parts, partition{topic: "orders.v1.DLT", end: int64(dead)}, partition{topic: "unrelated-dlq", end: int64(now / time.Second)})
		if s.exporterDown {
			shot = nil
		}
		if now%scrapeInterval == 0 {
			scrapes = append(scrapes, shot)
		}
	}
	return scrapes
}

// inputSeries writes scrapes as promtool takes them. A series that ends is marked stale, as Prometheus does.
func inputSeries(scrapes []map[string]string) []object {
	names := map[string]string{}
	for _, scrape := range scrapes {
		maps.Copy(names, scrape)
	}
	var input []object
	for name := range names {
		values := make([]string, len(scrapes))
		for i, scrape := range scrapes {
			switch value, found := scrape[name]; {
			case found:
				values[i] = value
			case i > 0 && scrapes[i-1][name] != "":
				values[i] = "stale"
			default:
				values[i] = "_"
			}
		}
		input = append(input, object{"series": name, "values": strings.Join(values, " ")})
	}
	return input
}

func (st story) series(exporter, group string, cadence time.Duration) []object {
	var scrapes []map[string]string
	for _, shot := range st.play(group, cadence) {
		if scrapes = append(scrapes, nil); shot != nil {
			scrapes[len(scrapes)-1] = shot.published(exporter)
		}
	}
	return inputSeries(scrapes)
}

// everFired is a promtool test that just these alerts fire at any time, and none before the turn.
func everFired(name string, input []object, alerts []string) object {
	fired := []object{}
	for _, alert := range alerts {
		fired = append(fired, object{"labels": fmt.Sprintf("{alertname=%q}", alert), "value": 1})
	}
	const query = `max by (alertname) (max_over_time(ALERTS{alertstate="firing"}[2h]))`
	return object{"name": name, "interval": scrapeInterval.String(), "input_series": input, "promql_expr_test": []object{
		{"expr": query, "eval_time": turn.String(), "exp_samples": []object{}},
		{"expr": query, "eval_time": storyEnd.String(), "exp_samples": fired},
	}}
}

func promtoolTest(t *testing.T, rules string, tests ...object) {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, "promtool", "check", "rules", "--lint-fatal", write(t, dir, "rules.yml", rules))
	run(t, dir, "promtool", "test", "rules", writeYAML(t, dir, "tests.yml", object{"rule_files": []string{"rules.yml"}, "evaluation_interval": "1m", "tests": tests}))
}

// beyond lists the alerts for which an exporter lacks the series.
var beyond = map[string][]string{
	"burrow":   {"KafkaNoMembers", "KafkaFewerMembers", "KafkaMemberChurn", "KafkaLagNearRetention"},
	"redpanda": {"KafkaLagNearRetention"},
}

func TestEachAlertFiresOnItsIncidentAndNoneOnAHealthyGroup(t *testing.T) {
	t.Parallel()
	measured := recorded(t, "fast-drain-after-downtime")
	measured.Group.ID = strings.Repeat("long-", 51) // which also proves the form with recording rules
	for _, exporter := range allExporters {
		for name, c := range map[string]struct {
			request monitoring.Request
			cadence time.Duration
		}{
			"defaults": {monitoring.Request{Exporter: exporter, Group: "orders"}, time.Minute},
			"measured": {monitoring.Request{Exporter: exporter, Group: measured.Group.ID, Live: diagnose.Diagnose(measured)}, 5 * time.Second},
		} {
			t.Run(exporter+"/"+name, func(t *testing.T) {
				var tests []object
				for _, st := range stories {
					fires := slices.DeleteFunc(slices.Clone(st.fires), func(a string) bool { return slices.Contains(beyond[exporter], a) })
					tests = append(tests, everFired(st.name, st.series(exporter, c.request.Group, c.cadence), fires))
				}
				promtoolTest(t, lastFile(c.request), tests...)
			})
		}
	}
}

func TestReplicasOfAnExporterAndOtherClustersAreKeptApart(t *testing.T) {
	t.Parallel()
	relabelled := func(st story, labels string) []object {
		input := st.series("kafka-exporter", "orders", time.Minute)
		for _, series := range input {
			series["series"] = strings.Replace(series["series"].(string), "{", "{"+labels+",", 1)
		}
		return input
	}
	healthy, gone := stories[0], storyNamed("gone at lag zero")
	promtoolTest(t, lastFile(monitoring.Request{Group: "orders"}), everFired("two clusters", slices.Concat(
		relabelled(healthy, `cluster="east",instance="1"`), relabelled(healthy, `cluster="east",instance="2"`),
		relabelled(gone, `cluster="west",instance="1"`), relabelled(gone, `cluster="west",instance="2"`),
	), gone.fires))
}

func TestCommitsOnATopicThatIsNoLongerReadRaiseNothing(t *testing.T) {
	t.Parallel()
	live := recorded(t, "old-commits-on-another-topic")
	for _, exporter := range allExporters {
		var scrapes []map[string]string
		for i, shot := range stories[0].play(live.Group.ID, time.Second) {
			shot.parts = append(shot.parts, partition{topic: diagnose.Measure(live).Stale[0].Topic, read: true, owner: "a", end: int64(5000 * i), age: time.Hour})
			scrapes = append(scrapes, shot.published(exporter))
		}
		promtoolTest(t, lastFile(monitoring.Request{Exporter: exporter, Live: diagnose.Diagnose(live)}), everFired(exporter, inputSeries(scrapes), nil))
	}
}

func TestATopicThatDrainsDoesNotHideAnotherThatIsStuck(t *testing.T) {
	t.Parallel()
	for _, exporter := range []string{"kafka-exporter", "klag"} { // one for each form of time lag
		var scrapes []map[string]string
		for i := range int64(storyEnd/scrapeInterval) + 1 {
			since := max(0, time.Duration(i)*scrapeInterval-turn)
			busy := partition{topic: "busy", read: true, owner: "a", end: 10_000_000 + 6000*i}
			quiet := partition{topic: "quiet", read: true, owner: "a", start: 100, end: 100, committed: 100, age: since}
			if busy.committed = busy.end; since > 0 {
				busy.end += 300_000 - 100*int64(since/time.Second) // a burst that takes 50 minutes to drain
				quiet.end += 50
			}
			scrapes = append(scrapes, snapshot{group: "orders", members: 1, parts: []partition{busy, quiet}}.published(exporter))
		}
		promtoolTest(t, lastFile(monitoring.Request{Exporter: exporter, Group: "orders"}),
			everFired(exporter, inputSeries(scrapes), []string{"KafkaLagNearRetention", "KafkaPartitionStuck", "KafkaTimeLagHigh"}))
	}
}

// Burrow publishes a partition's commit only once its window of them is full.
func TestBurrowNeedNotPublishTheCommitOfAStuckPartition(t *testing.T) {
	t.Parallel()
	st := storyNamed("poison record")
	input := slices.DeleteFunc(st.series("burrow", "orders", time.Minute), func(series object) bool {
		name := series["series"].(string)
		return strings.HasPrefix(name, "burrow_kafka_consumer_current_offset") && strings.Contains(name, `partition="1"`)
	})
	promtoolTest(t, lastFile(monitoring.Request{Exporter: "burrow", Group: "orders"}), everFired(st.name, input, st.fires))
}

func TestMetricsThatGoMissingRaiseOneAlertWhateverTheOtherClustersDo(t *testing.T) {
	t.Parallel()
	const lost, kept = "1x70 stale", "1x90"
	lag := func(cluster, values string) object {
		return object{"series": `kafka_consumergroup_lag{consumergroup="orders",topic="t",partition="0",cluster="` + cluster + `"}`, "values": values}
	}
	test := func(label string, input ...object) object {
		return object{"interval": "1m", "input_series": input, "promql_expr_test": []object{{
			"expr": `count by (cluster) (ALERTS{alertstate="firing",alertname="KafkaLagMetricsMissing"})`, "eval_time": "80m",
			"exp_samples": []object{{"labels": label, "value": 1}},
		}}}
	}
	promtoolTest(t, lastFile(monitoring.Request{Group: "orders"}),
		test(`{cluster="west"}`, lag("east", kept), lag("west", lost), lag("", lost)), test("{}", lag("west", lost)))
}

func storyNamed(name string) story {
	return stories[slices.IndexFunc(stories, func(st story) bool { return st.name == name })]
}

// The live test shows that the agent publishes these names.
func TestEachJMXAlertFiresOnItsIncident(t *testing.T) {
	t.Parallel()
	type metrics = map[string]float64
	var tests []object
	for name, c := range map[string]struct {
		stage func(m metrics, seconds float64)
		fires []string
	}{
		"healthy sawtooth": {func(metrics, float64) {}, nil},
		"idle topic":       {func(m metrics, _ float64) { m["records_lag"], m["records_lag_max"], m["records_lead_min"] = 0, 0, 0 }, nil},
		"draining replay": {func(m metrics, s float64) {
			m["records_lag"], m["records_lag_max"], m["records_lead_min"] = 1e6-100*s, 1e6-100*s, 100*s
		}, nil},
		"deploy":       {func(m metrics, s float64) { m["rebalance_total"] += min(s, 480) / 60 }, nil},
		"too slow":     {func(m metrics, s float64) { m["records_lag"] += 20 * s }, []string{"KafkaClientLagGrowing"}},
		"near start":   {func(m metrics, s float64) { m["records_lag_max"], m["records_lead_min"] = 1e6, 1e5-10*s }, []string{"KafkaClientNearLogStart"}},
		"storm":        {func(m metrics, s float64) { m["rebalance_total"] += float64(int(s / 300)) }, []string{"KafkaClientRebalancing"}},
		"no heartbeat": {func(m metrics, s float64) { m["last_heartbeat_seconds_ago"] = s }, []string{"KafkaClientHeartbeatsLate"}},
		"long batches": {func(m metrics, _ float64) { m["time_between_poll_max"] = 270_000 }, []string{"KafkaClientPollsLate"}},
		"gone":         {func(m metrics, _ float64) { clear(m) }, []string{"KafkaClientMetricsMissing"}},
	} {
		var scrapes []map[string]string
		for now := time.Duration(0); now <= storyEnd; now += scrapeInterval {
			m := metrics{
				"records_lag": float64(len(scrapes) * 137 % 500), "records_lag_max": 500, "records_lead_min": 1e6,
				"rebalance_total": 1, "heartbeat_total": now.Seconds() / 3, "last_heartbeat_seconds_ago": 2, "time_between_poll_max": 900,
			}
			if now > turn {
				c.stage(m, (now - turn).Seconds())
			}
			scrape := map[string]string{}
			for metric, value := range m {
				scrape[`kafka_consumer_`+metric+`{kafka_group="orders",client_id="c"}`] = fmt.Sprintf("%.0f", value)
			}
			scrapes = append(scrapes, scrape)
		}
		tests = append(tests, everFired(name, inputSeries(scrapes), c.fires))
	}
	// Lag that falls on one cluster must not cancel its growth on another.
	tests = append(tests, everFired("two clusters", []object{
		{"series": `kafka_consumer_heartbeat_total{kafka_group="orders"}`, "values": "0+10x110"},
		{"series": `kafka_consumer_records_lag{kafka_group="orders",cluster="east"}`, "values": "0x40 0+600x70"},
		{"series": `kafka_consumer_records_lag{kafka_group="orders",cluster="west"}`, "values": "900000-1000x110"},
	}, []string{"KafkaClientLagGrowing"}))
	promtoolTest(t, lastFile(monitoring.Request{Kind: "jmx", Group: "orders"}), tests...)
}
