package prometheus

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kafkalag/diagnose"

	"kafkalag/internal/observation"
	"kafkalag/internal/testkit/ports"
)

const week = 7 * 24 * time.Hour

// behind is a group that is gone, with a lag of 5,000 on each partition.
func behind(partitions int) *observation.Observation {
	o := &observation.Observation{At: time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC), Group: observation.Group{ID: "g", Type: observation.Classic, State: observation.Empty}}
	for i := range partitions {
		o.Partitions = append(o.Partitions, observation.Partition{
			PartitionID: observation.PartitionID{Topic: "t", Index: int32(i)}, Committed: new(int64(1e6)), Log: &observation.Log{End: 1e6 + 5000, LastStable: 1e6 + 5000},
		})
	}
	return o
}

// A fake answers range queries. For a query that holds a key, it gives that cluster's value at each time, or none if that is negative.
type fake struct {
	series           map[[2]string]func(age time.Duration) float64
	requests, points atomic.Int64
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.requests.Add(1)
	number := func(name string) float64 {
		n, _ := strconv.ParseFloat(r.FormValue(name), 64)
		return n
	}
	result := []any{}
	for key, value := range f.series {
		var values [][]any
		asked := number("step") > 0 && strings.Contains(r.FormValue("query"), key[0]+"{")
		for at := number("start"); asked && at <= number("end"); at += number("step") {
			if v := value(behind(0).At.Sub(time.Unix(int64(at), 0))); v >= 0 {
				values = append(values, []any{at, fmt.Sprint(v)})
			}
		}
		if f.points.Add(int64(len(values))); values != nil {
			result = append(result, map[string]any{"metric": map[string]string{"cluster": key[1]}, "values": values})
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"status": "success", "data": map[string]any{"resultType": "matrix", "result": result}})
}

func serve(t *testing.T, handler http.Handler) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

func always(value float64) func(time.Duration) float64 {
	return func(time.Duration) float64 { return value }
}

// lagSince is 1e9 from that age on, and 0 before.
func lagSince(began time.Duration) func(time.Duration) float64 {
	return func(age time.Duration) float64 {
		if age < began {
			return 1e9
		}
		return 0
	}
}

type seriesSet = map[[2]string]func(time.Duration) float64

func read(t *testing.T, o *observation.Observation, series seriesSet) *fake {
	f := &fake{series: series}
	Settings{URL: serve(t, f)}.AddArchive(t.Context(), o, queryOf(o, 6*time.Hour, week))
	return f
}

func TestALargeGroupTakesFewPointsAndIsDatedClosely(t *testing.T) {
	const began = 101*time.Hour + 7*time.Minute
	o := behind(10_000)
	f := read(t, o, seriesSet{{"kminion_kafka_consumer_group_topic_partition_lag", ""}: lagSince(began)})
	if len(o.Gaps) > 0 || o.Archive.Exporter != "kminion" || (o.At.Sub(calmUntil(o))-began).Abs() > 15*time.Second {
		t.Errorf("%v%s", o.Gaps, onsetOf(o))
	}
	if f.requests.Load() > 30 || f.points.Load() > 1500 {
		t.Errorf("%d requests fetched %d points", f.requests.Load(), f.points.Load())
	}
}

func TestAYoungBacklogCostsNoWeekOfSamples(t *testing.T) {
	o := behind(1)
	read(t, o, seriesSet{{"klag_consumer_lag", ""}: lagSince(time.Hour)})
	if oldest := o.At.Sub(o.Archive.Samples[0].At); oldest != 6*time.Hour || !strings.Contains(onsetOf(o), "began 60 min ago") {
		t.Errorf("%s were read:%s", oldest, onsetOf(o))
	}
}

func TestACalmBetweenTwoCoarseSamplesIsFound(t *testing.T) {
	o := behind(1)
	read(t, o, seriesSet{{"klag_consumer_lag", ""}: func(age time.Duration) float64 {
		if age > 10*time.Minute && age < 15*time.Minute {
			return 0
		}
		return lagSince(3 * time.Hour)(age)
	}})
	if age := o.At.Sub(calmUntil(o)); (age - 10*time.Minute).Abs() > 5*time.Second {
		t.Errorf("the present backlog is not the earlier one:%s", onsetOf(o))
	}
}

func TestTheSeriesOfThisClusterAreChosen(t *testing.T) {
	const lag, end = "burrow_kafka_consumer_partition_lag", "burrow_kafka_topic_partition_offset"
	retired := func(age time.Duration) float64 { return min(1, age.Hours()-30) }
	for name, c := range map[string]struct {
		series     seriesSet
		says, gaps string
	}{
		"by the end of a log": {seriesSet{
			{lag, "a"}: lagSince(time.Hour), {end, "a"}: always(1.5e6), {lag, "b"}: lagSince(5 * time.Hour), {end, "b"}: always(1e6 + 4000),
			{lag, "c"}: lagSince(9 * time.Hour), {end, "c"}: always(70),
		}, "Prometheus shows that the lag began 5 h ago", ""},
		"a current exporter before a retired one": {seriesSet{
			{"kafka_consumergroup_lag", ""}: retired, {lag, "a"}: func(age time.Duration) float64 { return min(lagSince(5*time.Hour)(age), (20-age.Hours())*1e9) },
		}, "began 5 h ago", ""},
		"only another cluster":   {seriesSet{{lag, "a"}: lagSince(time.Hour), {end, "a"}: always(70)}, "may be of another cluster", "another cluster's"},
		"nothing to tell two by": {seriesSet{{lag, "a"}: lagSince(time.Hour), {lag, "b"}: always(0)}, "may be of another cluster", "another cluster's"},
		"only a retired one":     {seriesSet{{lag, "a"}: retired}, "began after its last sample, 30 h ago", "out of date"},
	} {
		o := behind(1)
		read(t, o, c.series)
		if !strings.Contains(onsetOf(o), c.says) || !strings.Contains(fmt.Sprint(o.Gaps), c.gaps) || (c.gaps == "") != (len(o.Gaps) == 0) {
			t.Errorf("%s:%s %v", name, onsetOf(o), o.Gaps)
		}
	}
}

// Thanos's query frontend does this by default.
func TestARangeThatIsAlignedToItsStepIsNotOutOfDate(t *testing.T) {
	f := &fake{series: seriesSet{{"klag_consumer_lag", ""}: always(1)}}
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		step, _ := strconv.ParseFloat(r.FormValue("step"), 64)
		for _, end := range []string{"start", "end"} {
			at, _ := strconv.ParseFloat(r.FormValue(end), 64)
			r.Form.Set(end, fmt.Sprint(math.Floor(at/step)*step))
		}
		f.ServeHTTP(w, r)
	}))
	o := behind(1)
	o.At = o.At.Add(-time.Minute)
	Settings{URL: url}.AddArchive(t.Context(), o, queryOf(o, week))
	if samples := o.Archive.Samples; len(o.Gaps) > 0 || !samples[len(samples)-1].At.Equal(o.At) || o.At.Sub(samples[len(samples)-2].At) < recent {
		t.Errorf("%v, with the last samples %v", o.Gaps, samples[len(samples)-2:])
	}
}

func TestCredentialsAreSent(t *testing.T) {
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:p@ss/1"))
	for _, c := range []struct {
		settings Settings
		header   string
	}{
		{Settings{URL: "http://me:p%40ss%2F1@HOST/prom/"}, basic},
		{Settings{URL: "http://me@HOST/prom/api/v1", Password: "p@ss/1"}, basic},
		{Settings{URL: " http://HOST/prom", Username: "me", Password: "p@ss/1"}, basic},
		{Settings{URL: "HOST/prom"}, ""},
		{Settings{URL: "http://HOST/prom", Token: "abc\n"}, "Bearer abc"},
		{Settings{URL: "http://HOST/prom"}, ""},
	} {
		f := &fake{series: seriesSet{{"klag_consumer_lag", ""}: always(1)}}
		url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPost: // as some proxies answer
				w.WriteHeader(http.StatusForbidden)
			case r.Header.Get("Authorization") == c.header && strings.HasPrefix(r.URL.Path, "/prom/api/v1/query"):
				f.ServeHTTP(w, r)
			}
		}))
		o := behind(1)
		c.settings.URL = strings.Replace(c.settings.URL, "HOST", strings.TrimPrefix(url, "http://"), 1)
		if c.settings.AddArchive(t.Context(), o, queryOf(o, week)); o.Archive == nil || len(o.Gaps) > 0 {
			t.Errorf("%+v: %v", c.settings, o.Gaps)
		}
	}
}

func TestAURLWithNoSchemeGetsNoSecretInClearText(t *testing.T) {
	plain := &fake{}
	secure := httptest.NewTLSServer(&fake{series: seriesSet{{"klag_consumer_lag", ""}: always(1)}})
	defer secure.Close()
	for _, settings := range []Settings{
		{URL: "HOST", Token: "abc"}, {URL: "HOST", Username: "me", Password: "abc"}, {URL: "me:abc@HOST"}, {URL: "HOST/?token=abc"},
	} {
		for _, server := range []string{serve(t, plain), secure.URL} {
			scheme, host, _ := strings.Cut(server, "://")
			o, at := behind(1), settings
			query := queryOf(o, week)
			at.URL, query.Transport = strings.Replace(at.URL, "HOST", host, 1), secure.Client().Transport
			if at.AddArchive(t.Context(), o, query); plain.requests.Load() > 0 || (o.Archive != nil) != (scheme == "https") {
				t.Errorf("%+v over %s: %d requests in clear text, and %v", settings, scheme, plain.requests.Load(), o.Gaps)
			}
		}
	}
}

func TestTroubleIsAGapThatHoldsNoSecret(t *testing.T) {
	answering := func(status int, body string) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}))
	}
	elsewhere := &fake{}
	closed, private := "http://"+ports.Address(t), httptest.NewUnstartedServer(nil)
	private.Config.ErrorLog = log.New(io.Discard, "", 0)
	private.StartTLS()
	defer private.Close()
	for url, want := range map[string]string{
		closed:                                "nothing listens",
		private.URL:                           "certificate is not trusted",
		serve(t, &fake{}):                     "no known exporter has series of this group in the last 7 days",
		answering(401, "canary-"):             "401 Unauthorized",
		answering(403, "canary-"):             "403 Forbidden",
		answering(404, "canary-"):             "404 Not Found",
		answering(200, "<html>canary-"):       "not that of Prometheus's API",
		answering(422, `{"error":"canary-"}`): "422",
		answering(200, `{"status":"error","error":"canary-"}`):                "not that of Prometheus's API",
		answering(200, strings.Repeat(" ", largestAnswer+1)):                  "too large",
		serve(t, http.RedirectHandler(serve(t, elsewhere), http.StatusFound)): "redirect is not followed",
		strings.Replace(answering(200, ""), "http:", "https:", 1):             "http or https",
		strings.Replace(closed, "http:", "ftp:", 1):                           "not an http or https URL",
		closed + "/canary-@" + strings.TrimPrefix(closed, "http://"):          "percent-encoded",
		"${PROMETHEUS}": "did not expand",
	} {
		o := behind(1)
		Settings{URL: strings.Replace(url, "://", "://canary-user:canary-word@", 1), Token: "canary-token"}.AddArchive(t.Context(), o, queryOf(o, week))
		if text := fmt.Sprint(o.Gaps); o.Archive != nil || !o.Lacks(observation.PartArchive) || !strings.Contains(text, want) || strings.Contains(text, "canary-") {
			t.Errorf("want %q in %s", want, text)
		}
	}
	if elsewhere.requests.Load() > 0 {
		t.Error("a redirect was followed")
	}
}

func TestWhatASlowServerGaveInTimeIsKept(t *testing.T) {
	f := &fake{series: seriesSet{{"klag_consumer_lag", ""}: lagSince(50 * time.Hour)}}
	ctx, giveUp := context.WithCancelCause(t.Context())
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.FormValue("query"), "consumer_id") {
			f.ServeHTTP(w, r)
			return
		}
		giveUp(context.DeadlineExceeded)
		<-r.Context().Done()
	}))
	o := behind(1)
	Settings{URL: url}.AddArchive(ctx, o, queryOf(o, week))
	if !strings.Contains(onsetOf(o), "began 2.1 days ago") || !strings.Contains(fmt.Sprint(o.Gaps), "incomplete: it did not answer within") {
		t.Errorf("%s %v", onsetOf(o), o.Gaps)
	}
}

func queryOf(o *observation.Observation, lookBacks ...time.Duration) Query {
	g := diagnose.Measure(o)
	return Query{LookBacks: lookBacks, BacklogStart: func() (after, by time.Time, found bool) { return g.BacklogStart(o.Archive) }}
}

func onsetOf(o *observation.Observation) string { return diagnose.DescribeArchive(diagnose.Measure(o)) }

func calmUntil(o *observation.Observation) time.Time {
	onset, _ := diagnose.Measure(o).ArchiveOnset()
	return onset.Before.At
}
