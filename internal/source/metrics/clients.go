package metrics

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

// A client is the latest samples of one consumer, by the ends of their names.
type client struct{ values map[string]float64 }

// Micrometer and the JMX exporter's rules differ only in what stands before these.
const (
	idleRatio    = "poll_idle_ratio_avg"
	betweenPolls = "time_between_poll_max"
	sincePoll    = "last_poll_seconds_ago"
	commitTime   = "commit_latency_avg"
	throttleTime = "fetch_throttle_time_avg"
	consumed     = "records_consumed_total"
	// prefetched is librdkafka's.
	prefetched = "fetchq_cnt"
)

var javaMetrics = []string{idleRatio, betweenPolls, sincePoll, commitTime, throttleTime, consumed}

// An outcome is the class of what a listener threw, or "none".
type outcome string

type timer struct{ calls, seconds float64 }

const (
	succeeded outcome = "none"
	// mostOutcomes is more kinds of failure than anybody reads.
	mostOutcomes = 16
)

var (
	className     = lazy.Regexp(`^(none|[A-Z][\w$]{0,100})$`)
	defaultClient = lazy.Regexp(`^consumer-(.+)-\d+$`)
)

func (r *Reader) set(id, metric string, value float64) {
	if r.clients[id] == nil {
		r.clients[id] = &client{map[string]float64{}}
	}
	r.clients[id].values[metric] = value
	r.samples++
}

func (r *Reader) addClient(s sample) {
	if !(s.value >= 0) || math.IsInf(s.value, 0) {
		return // a client has NaN or -1 until it has measured
	}
	id := cmp.Or(s.labels["client_id"], s.labels["clientId"], s.labels["clientid"])
	inGroup := id != "" && !strings.HasSuffix(id, "-restore-consumer") && !strings.HasSuffix(id, "-global-consumer")
	if i := slices.IndexFunc(javaMetrics, func(end string) bool { return strings.HasSuffix(s.name, end) }); i >= 0 && inGroup && strings.HasPrefix(s.name, "kafka_consumer_") {
		if topic := s.labels["topic"]; topic != "" {
			// From Kafka 4.1 on, a topic with a dot is reported again with an underscore. No cluster has topics of both names.
			r.set(id, javaMetrics[i]+" "+strings.ReplaceAll(topic, ".", "_"), s.value)
		} else {
			r.set(id, javaMetrics[i], s.value)
		}
	}
	// An observation names the listener and its error otherwise than a plain timer does.
	part, timed := strings.CutPrefix(s.name, "spring_kafka_listener_seconds_")
	name, how := cmp.Or(s.labels["name"], s.labels["spring_kafka_listener_id"]), outcome(cmp.Or(s.labels["exception"], s.labels["error"]))
	if !timed || part != "count" && part != "sum" || !className().MatchString(string(how)) || len(r.listeners[name]) > mostOutcomes {
		return
	}
	if r.listeners[name] == nil {
		r.listeners[name] = map[outcome]timer{}
	}
	t := r.listeners[name][how]
	if part == "count" {
		t.calls = s.value
	} else {
		t.seconds = s.value
	}
	r.listeners[name][how] = t
	r.samples++
}

// Document reads librdkafka's statistics of a consumer, and reports whether it was that.
func (r *Reader) Document(document []byte) bool {
	type window struct{ Avg, Cnt float64 }
	var stats struct {
		Name, Type string
		ClientID   string `json:"client_id"`
		Brokers    map[string]struct{ Throttle window }
		Topics     map[string]struct {
			Partitions map[string]struct {
				Queued float64 `json:"fetchq_cnt"`
			}
		}
	}
	if json.Unmarshal(document, &stats) != nil || stats.Type != "consumer" || stats.Brokers == nil || len(r.clients) > mostSeries {
		return false
	}
	var queued float64
	for _, topic := range stats.Topics {
		for _, p := range topic.Partitions {
			queued = max(queued, p.Queued) // they share one queue, and each reports its length
		}
	}
	r.set(stats.ClientID, prefetched, queued)
	var throttles []float64
	for _, broker := range stats.Brokers {
		if broker.Throttle.Cnt > 0 {
			throttles = append(throttles, broker.Throttle.Avg)
		}
	}
	if len(throttles) > 0 {
		r.set(stats.ClientID, throttleTime, slices.Max(throttles))
	}
	return true
}

// groupOf is blank for a client id that is not a default one with its group in it.
func groupOf(id string) string {
	if task, found := strings.CutPrefix(id, observation.ConnectClientPrefix); found {
		return observation.ConnectGroupPrefix + task[:max(0, strings.LastIndexByte(task, '-'))]
	}
	if match := defaultClient().FindStringSubmatch(id); match != nil {
		return match[1]
	}
	return ""
}

// Groups lists those that the consumers' ids name. "" stands for ids that name none.
func (r *Reader) Groups() (groups []string) {
	for id := range r.clients {
		groups = append(groups, groupOf(id))
	}
	if len(groups) == 0 && len(r.listeners)+len(r.pools) > 0 {
		return []string{""}
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}

// clientsOf gives a group's consumers. With unnamed, a client whose id names no group is taken for its,
// unless its members are known to have other ids.
func (r *Reader) clientsOf(o *observation.Observation, unnamed bool) (ours []*client) {
	members := o.LatestMembers()
	for id, c := range r.clients {
		member := slices.ContainsFunc(members, func(m observation.Member) bool { return m.ClientID == id })
		if of := groupOf(id); member || of == o.Group.ID && of != "" || of == "" && unnamed && len(members) == 0 {
			ours = append(ours, c)
		}
	}
	return ours
}

// Metrics gives those of a group's consumers, or nil. logged gives the group of a Spring listener's thread, or blank.
func (r *Reader) Metrics(o *observation.Observation, unnamed bool, logged func(thread string) string) *observation.ClientMetrics {
	ours := r.clientsOf(o, unnamed)
	worst := func(metric string, pick func([]float64) float64, unit float64) *float64 {
		var values []float64
		for _, c := range ours {
			if value, found := c.values[metric]; found {
				values = append(values, value*unit)
			}
		}
		if len(values) == 0 {
			return nil
		}
		return new(pick(values))
	}
	most, least := slices.Max[[]float64], slices.Min[[]float64]
	m := &observation.ClientMetrics{
		IdleRatio: worst(idleRatio, least, 1), BetweenPollsMs: worst(betweenPolls, most, 1), SincePollMs: worst(sincePoll, most, 1000),
		CommitMs: worst(commitTime, most, 1), ThrottleMs: worst(throttleTime, most, 1), Prefetched: worst(prefetched, most, 1),
	}
	alone := len(ours) == len(r.clients) && (len(ours) > 0 || unnamed)
	var done timer
	for _, name := range slices.Sorted(maps.Keys(r.listeners)) {
		// A container's name is its listener's id, which is the group's by default, and an index.
		if of := logged(name + "-C-1"); of != o.Group.ID || of == "" {
			if of != "" || !alone && name[:max(0, strings.LastIndexByte(name, '-'))] != o.Group.ID {
				continue
			}
		}
		for how, t := range r.listeners[name] {
			if how == succeeded {
				done = timer{done.calls + t.calls, done.seconds + t.seconds}
			} else if t.calls > 0 {
				if m.Failures == nil {
					m.Failures = map[string]int64{}
				}
				m.Failures[string(how)] += int64(t.calls)
			}
		}
	}
	if done.calls > 0 {
		m.RecordMs = new(1000 * done.seconds / recordsIn(done.calls, ours, m.Failures == nil))
	}
	if len(ours) == 0 && m.RecordMs == nil && m.Failures == nil {
		return nil
	}
	return m
}

// recordsIn tells a listener of batches by its clients' having consumed more than its calls and a batch in hand account for.
// After a failure they consume the same records again.
func recordsIn(calls float64, clients []*client, neverFailed bool) float64 {
	const inHand = 500 // max.poll.records
	var records float64
	for _, c := range clients {
		var byTopic float64
		for metric, value := range c.values {
			if strings.HasPrefix(metric, consumed+" ") {
				byTopic += value
			}
		}
		records += cmp.Or(c.values[consumed], byTopic)
	}
	if neverFailed && records > calls+inHand*float64(len(clients)) {
		return records
	}
	return calls
}
