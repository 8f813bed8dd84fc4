//go:build kafka && slow

package programs

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/internal/app"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/recording"
)

var (
	record  = flag.Bool("record", false, "save the captures for replay")
	groups  = flag.String("groups", "", "run only the groups that match this pattern")
	set     = flag.String("set", "first", "the cases to run: first or further")
	logs    = flag.String("logs", "", "a folder in which to keep the programs' logs")
	speedUp = flag.Int("speed-up", 1, "divide the waits by this, to see only whether the programs run")
)

const (
	// stagger is the time between the starts of two healthy cases, or of two faulty ones. It spreads their watches too.
	stagger = 4500 * time.Millisecond
	// cureTime is how long verify_fix may take to pass: the rest of a restore, two rounds of the storm that was cured, or two scaling steps.
	cureTime                 = 6 * time.Minute
	firstVerify, verifyEvery = 75 * time.Second, 25 * time.Second
)

func TestMain(m *testing.M) {
	// The cases mostly wait, so all of them run side by side, whatever the number of cores.
	_ = flag.Set("test.parallel", "100")
	os.Exit(m.Run())
}

// TestBuild downloads and compiles the programs, which TestLive would otherwise do first.
func TestBuild(t *testing.T) {
	release, err := kafkatest.Fetch(kafkatest.Version(), t.TempDir())
	must(t, err)
	for _, host := range hostOf {
		commandOf(t, release, host)
	}
}

func TestLive(t *testing.T) {
	chosen := list.Filter(sets[*set], func(c Case) bool { return regexp.MustCompile(*groups).MatchString(c.Group) })
	release, err := kafkatest.Fetch(kafkatest.Version(), t.TempDir())
	must(t, err)
	hosts, logDir := map[string]*host{}, cmp.Or(*logs, t.TempDir())
	for _, c := range chosen {
		if name := hostOf[c.Program]; name != "" && hosts[name] == nil {
			hosts[name] = startHost(t, commandOf(t, release, name), filepath.Join(logDir, name+".log"))
		}
	}
	cluster, links := release.StartLinked(t, 3, list.Count(chosen, Case.needsLink),
		"offsets.topic.num.partitions=12", "share.coordinator.state.topic.num.partitions=5")
	var worker *kafkatest.Worker
	if slices.ContainsFunc(chosen, func(c Case) bool { return c.Program == "connect" }) {
		worker = cluster.StartWorker(t, "offset.flush.interval.ms=60000") // the default, which the test kit shortens
	}
	for i, c := range chosen {
		r := &run{Case: c, count: 1, cluster: cluster, host: hosts[hostOf[c.Program]], worker: worker, dir: filepath.Join(t.TempDir(), "dependency")}
		if c.needsLink() {
			r.link, links = links[0], links[1:]
		}
		t.Run(c.Group, func(t *testing.T) {
			t.Parallel()
			earlier := list.Count(chosen[:i], func(other Case) bool { return other.healthy() == c.healthy() })
			time.Sleep(time.Duration(earlier) * stagger)
			r.t = t
			r.play()
		})
	}
}

func (c Case) needsLink() bool {
	return c.Start.RoundTrip > 0 || c.Fault != nil && c.Fault.SlowBroker > 0
}

// A run is one case on the cluster.
type run struct {
	Case
	t       *testing.T
	cluster *kafkatest.Cluster
	link    kafkatest.Link
	host    *host
	worker  *kafkatest.Worker
	// dir stands for what the program depends on: Flink's checkpoint store, a sink's file system, a database.
	dir   string
	zero  time.Time
	state State
	// count is what Scales was last set to.
	count int
}

func (r *run) play() {
	must(r.t, os.Mkdir(r.dir, 0o700))
	if r.zero = time.Now(); !r.Input.Missing {
		r.stage(createTopic)
	}
	r.change(&r.Start)
	if r.Fault != nil {
		r.awaitWork()
		r.await(r.FaultAt)
		r.change(r.Fault)
	}
	if r.healthy() {
		r.await(askHealthyAt)
	} else {
		r.await(askAt)
	}
	// The second call begins during the first one's watch, so that the two do not look up offsets at once.
	described := make(chan *diagnose.Verdict)
	go func() { described <- r.observe(r.signedIn(kafkatest.Describer), observation.LongWatch) }()
	time.Sleep(stagger * 3 / 2)
	full := r.observe(r.admin(), observation.ShortWatch)
	if full != nil {
		r.conclude(everyACL, full)
		r.checkSources(full.Observation)
	}
	if r.conclude(describeAlone, <-described); slices.Contains(r.views(), afterCure) {
		r.change(r.Cure)
		r.scale(full)
		r.conclude(afterCure, r.verify())
	}
}

// scale deploys the number that an answer advises, and reports whether that changed anything.
func (r *run) scale(v *diagnose.Verdict) bool {
	if r.Scales == "" || v == nil {
		return false
	}
	next := v.ScaleTo()
	for _, f := range list.First(v.Faults(), 1) {
		next = cmp.Or(next, int(f.Numbers["ms_per_record_needed"]))
		if r.count == 1 { // a job is given a factor, since its readers do not show, and is then told to wait
			next = cmp.Or(next, int(math.Ceil(f.Numbers["parallelism_factor"])))
		}
	}
	if next == 0 || next == r.count {
		return false
	}
	r.t.Logf("%s go from %d to %d", r.Scales, r.count, next)
	to := r.Start
	if r.count = next; r.Scales == instances {
		to.Instances = next
	} else {
		to.Args += fmt.Sprintf(" %s=%d", r.Scales, next)
	}
	r.change(&to)
	return true
}

// verify gives the first verdict that passes, or the last. It takes each further step that one advises.
func (r *run) verify() *diagnose.Verdict {
	deadline := time.Now().Add(cureTime / time.Duration(*speedUp))
	for wait := firstVerify / time.Duration(*speedUp); ; {
		time.Sleep(wait)
		v := r.observe(r.admin(), 0)
		if v != nil && v.Verify().Passed || time.Now().After(deadline) {
			return v
		}
		if wait = verifyEvery; r.scale(v) {
			wait = firstVerify
		}
	}
}

func (r *run) await(age time.Duration) {
	sleepUntil(r.t.Context(), r.zero.Add(age/time.Duration(*speedUp)))
}

// awaitWork returns once the group has committed, so that no fault comes before a slow start.
func (r *run) awaitWork() {
	kafkatest.Eventually(r.t, func() error {
		commits, err := r.cluster.Admin.FetchOffsets(r.t.Context(), r.Group)
		if err == nil && len(commits) == 0 {
			err = errors.New("the group has not committed")
		}
		return err
	})
}

func (r *run) change(to *State) {
	if to == nil {
		return
	}
	for broker, tap := range r.link {
		if tap.RoundTrip.Store(int64(to.RoundTrip)); broker == 2 {
			tap.BytesPerSecond.Store(to.SlowBroker)
		}
	}
	// A file in the folder's place cannot be written into, nor created again.
	if away := r.dir + ".away"; to.Down && !r.state.Down {
		must(r.t, errors.Join(os.Rename(r.dir, away), os.WriteFile(r.dir, nil, 0o600)))
	} else if r.state.Down && !to.Down {
		must(r.t, errors.Join(os.Remove(r.dir), os.Rename(away, r.dir)))
	}
	r.stage(to.Event)
	if to.BadRecord {
		r.writeBadRecord()
	}
	if r.Program == "connect" {
		r.deployConnector(to)
	} else {
		r.deploy(to)
	}
	r.state = *to
}

func (r *run) deploy(to *State) {
	running, bootstrap := r.state.Instances, r.cluster.Plain
	if r.link != nil {
		bootstrap = r.link.Bootstrap()
	}
	for ; running > 0 && to.Args != r.state.Args; running-- {
		r.host.tell(r.t, "stop", fmt.Sprint(r.Group, "/", running-1))
	}
	for ; running < to.Instances; running++ {
		r.host.tell(r.t, "start", fmt.Sprint(r.Group, "/", running), "program="+r.Program, "group.id="+r.Group, "topic="+r.Group,
			"bootstrap.servers="+bootstrap, "dir="+r.dir, to.Args)
	}
}

// deployConnector names the connector so that its group has the case's name.
func (r *run) deployConnector(to *State) {
	name := strings.TrimPrefix(r.Group, "connect-")
	if r.state.Instances == 0 {
		r.worker.Configure(r.t, name, map[string]string{
			"connector.class": kafkatest.FileSink, "tasks.max": fmt.Sprint(to.Instances), "topics.regex": r.Group + `(\.\d+)?`,
			"file": filepath.Join(r.dir, "sink"),
		})
	} else if r.state.Down {
		_, err := r.worker.Request(http.MethodPost, "/connectors/"+name+"/restart?includeTasks=true&onlyFailed=true", nil)
		must(r.t, err)
	}
}

func (r *run) admin() connection.Settings {
	return connection.Settings{BootstrapServers: r.cluster.Plain}
}

func (r *run) signedIn(user string) connection.Settings {
	const properties = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n" +
		"sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;\n"
	path := r.dir + "." + user
	if err := os.WriteFile(path, fmt.Appendf(nil, properties, user, kafkatest.Password), 0o600); err != nil {
		r.t.Error(err)
	}
	return connection.Settings{BootstrapServers: r.cluster.SASL, CommandConfig: path}
}

// observe is a first call that reads all that a rule could ask for. It is nil if that failed.
func (r *run) observe(settings connection.Settings, watch time.Duration) *diagnose.Verdict {
	cluster := kafka.New(settings, kafka.Sampling{})
	defer cluster.Close()
	q := app.ForDiagnosis()
	q.Plan = diagnose.Plan{Window: &watch, Lookups: everyLookup, Needs: everyDetail}
	v, err := app.Observe(app.Call{Context: r.t.Context()}, cluster, r.Group, q)
	if err != nil {
		r.t.Error(err)
	}
	return v
}

// everyLookup adds the fine grid of times, which a diagnosis leaves out for a group that looks steady. In a wide group it would
// show more than a diagnosis can afford.
func everyLookup(o *observation.Observation, g *measure.Group, round int) []observation.Lookup {
	const fineRound, steps, youngest, ratio, narrow = 1, 55, 5, 1.13, 64
	lookups := g.Lookups(round)
	if round == fineRound && len(o.Partitions) <= narrow {
		var fine observation.Lookup
		for i := steps - 1; i >= 0; i-- {
			fine.Times = append(fine.Times, g.Time(-youngest*math.Pow(ratio, float64(i))))
		}
		lookups = append(lookups, fine)
	}
	return lookups
}

// everyDetail samples the records of the worst few partitions, which keeps a capture small.
func everyDetail(v *diagnose.Verdict) observation.Needs {
	const worst = 3
	needs := observation.Needs{Quotas: true, Pending: true, Changelogs: v.Observation.LikelyClient() == "streams"}
	for _, row := range list.First(v.Observation.Lag().Partitions, worst) {
		needs.Keys, needs.Records = append(needs.Keys, row.PartitionID), append(needs.Records, row.PartitionID)
		if row.HeldBack > 0 {
			needs.Producers = append(needs.Producers, row.PartitionID)
		}
	}
	return needs
}

// conclude judges a verdict, and saves its capture if that was asked for.
func (r *run) conclude(seen view, v *diagnose.Verdict) {
	if v == nil {
		return
	}
	name := nameOf(r.Case, seen)
	r.t.Log(name, outline(v))
	if err := r.Truth.judge(v, seen); err != nil && !slices.Contains(notYetRight, name) && furtherNotYetRight[name] == "" {
		r.t.Errorf("%s: %v", name, err)
	}
	if *record {
		must(r.t, recording.SaveCapture(pathOf(name), v.Observation))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
