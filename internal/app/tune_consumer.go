package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/diagnose"
	"kafkalag/diagnose/measure"
	"kafkalag/diagnose/rule"
	"kafkalag/internal/app/offline"
	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
	"kafkalag/internal/tuning"
)

var tuneConsumer = Job{
	Tool:  ref.TuneConsumer,
	Title: "Work out a consumer's settings, as a diff of its config",
	Description: "Work out a Kafka consumer's batch size (max.poll.records), max.poll.interval.ms, heartbeat and assignor, in its own client's spelling, and how many consumers and partitions a rate needs. " +
		"It gives a diff of the service's config to review, and never edits the file. Given a group, it measures what is not given. It also works with no broker.",
	Operands: "[GROUP]",
	Examples: []string{"orders --bootstrap-server localhost:9092", "orders --config-path application.yml --save-diff fix.patch", "--processing-ms-per-record 25 --target-records-per-second 900"},
	function: calls((*App).Tune),
}

// searchTime is what the deadline leaves of the longest watch, less the time to read the cluster.
const searchTime = 8 * time.Second

// TuneArgs are the arguments of Tune.
type TuneArgs struct {
	Group         string   `arg:"group" value:"GROUP" help:"Live consumer group to measure."`
	ConfigPath    string   `arg:"config_path" value:"FILE" help:"File that configures the consumer: properties, YAML, JSON, TOML, HOCON, .env or source code. Default: the one in the workspace that names the group."`
	Environment   string   `arg:"environment" value:"NAME" help:"Values file, overlay or profile to change. Default: the only one, or the live group's."`
	Client        ClientID `arg:"client" value:"LIBRARY" help:"Client library. Default: detected."`
	MsPerRecord   float64  `arg:"processing_ms_per_record" min:"0.001" max:"86400000" value:"MS" help:"Milliseconds to process one record. Leave it out rather than guess. Default: measured."`
	TargetRate    float64  `arg:"target_records_per_second" min:"0.001" max:"1000000000" value:"N" help:"Rate to size the group for; holds says whether it can take it now. Default: its present input."`
	DrainWithin   int      `arg:"drain_within_seconds" min:"1" max:"31536000" value:"SECONDS" help:"Size the group to clear its backlog in this time."`
	Partitions    int      `arg:"partitions" min:"1" max:"1000000" value:"N" help:"Present partition count. Default: the group's."`
	CommitsInCode bool     `arg:"commits_in_code" help:"Only if you have seen that the code commits after processing each batch. Allows turning auto commit off."`
	LogPaths      []string `arg:"log_paths" value:"FILE" help:"Scrapes of a Spring service's metrics. They give the time per record of a group that has no backlog."`
}

// A ClientID names a client library.
type ClientID string

func (ClientID) choices() []string {
	return list.Map(clients.All, func(c *clients.Client) string { return c.ID })
}

// Tuning is a plan, and the diff that carries it out.
type Tuning struct {
	Summary string `json:"summary"`
	tuning.Plan
	ClientEvidence string `json:"client_evidence"`
	// ConfigPath is the file that was read, in an Environment.
	// Candidates are the files, consumers or environments among which none was chosen.
	ConfigPath  string   `json:"config_path,omitempty"`
	Environment string   `json:"environment,omitempty"`
	Candidates  []string `json:"candidates,omitempty"`
	LeftOut     *LeftOut `json:"left_out,omitempty"`
	service.Changes
	// Apply is the command that takes the diff, or the saved patch, on its standard input.
	Apply   string            `json:"apply,omitempty"`
	Skipped []observation.Gap `json:"skipped"`
	Subject
}

// consumerAt matches a candidate that is one of a file's consumers. Its groups are the file and the line.
var consumerAt = lazy.Regexp(`^(.+?):(\d{1,9})(?:$|, )`)

// SplitCandidate gives the file and the line of a candidate. For a plain path, the line is zero.
func SplitCandidate(path string) (file string, line int) {
	found := consumerAt().FindStringSubmatch(path)
	if found == nil {
		return path, 0
	}
	line, _ = strconv.Atoi(found[2]) // it has only a few digits
	return found[1], line
}

// Tune writes nothing.
func (a *App) Tune(c Call, args TuneArgs) (*Tuning, error) {
	if args.Group == "" && args.ConfigPath == "" && args.MsPerRecord == 0 && len(args.LogPaths) == 0 {
		return nil, ref.Errorf("there is nothing to work from; give %s, %s or %s", ref.Group, ref.ConfigPath, ref.MsPerRecord)
	}
	r, hints := &Tuning{}, service.Hints{Client: string(args.Client), Group: args.Group, Environment: args.Environment, Audience: c.Audience}
	args.ConfigPath, hints.Line = SplitCandidate(args.ConfigPath)
	repo, source, notes, err := a.findConfig(c, args.ConfigPath, hints, r)
	if err != nil {
		return nil, err
	}
	in := tuning.Input{MsPerRecord: args.MsPerRecord, TargetRate: args.TargetRate, Partitions: args.Partitions, CommitsInCode: args.CommitsInCode}
	in.DrainWithin = time.Duration(args.DrainWithin) * time.Second
	scraped, err := a.scrapedMsPerRecord(c, args)
	if err != nil {
		return nil, err
	}
	live, err := a.liveGroup(c, args, source != nil || len(r.Candidates) > 0 || scraped > 0)
	if err != nil {
		return nil, err
	}
	r.Skipped, r.Subject = live.Skipped, live.Subject
	if in.Live = live.Verdict; in.Live != nil {
		hints.LiveClient, hints.LiveIsRecent = in.Live.Group.Client, live.Observation.ListsCooperativeByDefault()
	}
	return inOneEnvironment(c, hints, func(hints service.Hints) (*Tuning, *service.Service, error) {
		r, in := new(*r), in
		svc, err := repo.Load(source, hints)
		if err != nil {
			return nil, nil, err
		}
		in.Client, in.Version, in.Doubtful, in.Config = svc.Client.ID, svc.Version, svc.Doubtful, svc.Values
		in.NeedsAutoCommit, in.Variant, in.SharesGroup = svc.NeedsAutoCommit(), svc.Client, svc.SharesGroup()
		// A backlog or a storm shows the speed of now, and a timer only its average.
		fromScrape := scraped > 0 && (in.Live == nil || in.Live.Group.Profile().RecordTime == 0 && in.Live.Group.Storm == nil)
		if fromScrape {
			in.MsPerRecord = scraped
		}
		if r.Plan, err = tuning.Tune(in, c.Audience); err != nil {
			return nil, nil, err
		}
		if fromScrape {
			r.Basis = "The average of the listener's own timer since the service started."
		}
		r.addChanges(svc)
		r.Environment = quote.Text(svc.Environment)
		r.ClientEvidence, r.Candidates = svc.Evidence, append(r.Candidates, svc.Candidates...)
		r.Warnings = append(append(r.Warnings, notes...), svc.Warnings...)
		r.summarise(svc)
		return r, svc, nil
	})
}

// scrapedMsPerRecord is zero where no file was given, or the time itself was.
func (a *App) scrapedMsPerRecord(c Call, args TuneArgs) (float64, error) {
	if len(args.LogPaths) == 0 || args.MsPerRecord > 0 {
		return 0, nil
	}
	files, closeAll, err := a.open(args.LogPaths)
	if err != nil {
		return 0, err
	}
	defer closeAll()
	evidence, err := offline.Read(c, args.Group, files...)
	if err != nil {
		return 0, err
	}
	o := &observation.Observation{Group: observation.Group{ID: args.Group}}
	if evidence.AddLogs(o); o.Metrics == nil || o.Metrics.RecordMs == nil {
		return 0, ref.Errorf("%s holds no time per record for this group; give a scrape with spring_kafka_listener_seconds, or pass %s", ref.LogPaths, ref.MsPerRecord)
	}
	return *o.Metrics.RecordMs, nil
}

// scan gives what it could read in time.
func (a *App) scan(c Call, roots workspace.Roots, into ...string) (*service.Repository, error) {
	ctx, cancel := context.WithTimeout(c, searchTime)
	defer cancel()
	repo, err := service.Scan(ctx, roots, into...)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the workspace is too large to search in " + words.Duration(searchTime))
	}
	return repo, err
}

// findConfig opens the file that was named, or else the only one that configures the group. It lists several in r.
func (a *App) findConfig(c Call, path string, hints service.Hints, r *Tuning) (repo *service.Repository, source *service.Source, warnings []string, err error) {
	if path != "" {
		if source, err = service.Open(a.workspace, path); err != nil {
			return nil, nil, nil, err
		}
		if repo, err = a.scan(c, workspace.Roots{source.Root}, source.Abs()); err != nil {
			warnings = []string{c.Sprintf("Other files may override this one: %v.", err)}
		}
		return repo, source, warnings, nil
	}
	repo, err = a.scan(c, a.workspace)
	if hints.Group == "" || len(a.workspace) == 0 {
		return repo, nil, nil, nil
	}
	found := repo.Find(hints)
	if err == nil && len(found) == 1 {
		return repo, found[0], nil, nil
	}
	for _, candidate := range found {
		name := candidate.Path
		if len(a.workspace) > 1 {
			name = filepath.Join(candidate.Root, name)
		}
		r.Candidates = append(r.Candidates, quote.Text(name))
	}
	why := "no file in the workspace configures this group"
	switch {
	case err != nil:
		why = err.Error()
	case len(found) > 1:
		why = "several files configure this group, listed as candidates"
	}
	return repo, nil, []string{c.Sprintf("There is no diff: %s. Give the file that is deployed as %s.", why, ref.ConfigPath)}, nil
}

// liveGroup watches only for a processing time that was not given. With one, or with a file, an unreachable cluster costs only the live checks.
func (a *App) liveGroup(c Call, args TuneArgs, hasFile bool) (*Diagnosis, error) {
	if args.Group == "" {
		return &Diagnosis{Skipped: skipped(nil)}, nil
	}
	q := ForDiagnosis()
	q.Needs = func(v *diagnose.Verdict) observation.Needs {
		needs := v.Needs
		if args.MsPerRecord > 0 {
			needs.Watch = 0
		} else if storm := v.Group.Storm; storm != nil && storm.End == measure.PollTimeout && storm.BatchAtMost() == 0 {
			needs.Watch = diagnose.WatchFor(v.Observation, rule.Longer) // an evicted member's return bounds its batch
		}
		return needs
	}
	v, err := a.observe(c, args.Group, q)
	switch {
	case err == nil:
		if a.addConnector(c, v.Observation); v.Observation.Connector != nil {
			v = diagnose.For(c.Audience, v.Observation)
		}
		return DiagnosisOf(v), nil
	case errors.Is(err, kafka.ErrUnknownGroup) || c.Err() != nil || args.MsPerRecord == 0 && !hasFile:
		return nil, err
	}
	return &Diagnosis{Skipped: notRead(c.Audience, err)}, nil
}

func (r *Tuning) addChanges(svc *service.Service) {
	patch, source := svc.NewPatch(), svc.File()
	for i, s := range r.Settings {
		r.Settings[i].Key, r.Settings[i].ByHand = svc.Name(s.PlainKey), !patch.Set(s.PlainKey, s.PlainValue) && source != nil
		r.Settings[i].Was = service.Quotable(s.PlainKey, s.Was)
	}
	for i, s := range r.Remove {
		r.Remove[i].Key, r.Remove[i].ByHand = svc.Name(s.PlainKey), !patch.Remove(s.PlainKey)
	}
	for i, s := range r.Kept {
		r.Kept[i].Key = svc.Name(s.PlainKey)
	}
	if r.Changes = patch.Changes(); source == nil {
		return
	}
	r.ConfigPath = quote.Text(source.Path)
	if r.Patch != "" {
		r.Apply = applyIn(source.Root)
	}
}

func applyIn(root string) string { return "git -C " + quote.Shell(root) + " apply --unidiff-zero" }

func (r *Tuning) summarise(svc *service.Service) {
	var changes, sentences []string
	drift, where := tuning.Drift(r.Plan), "first warning"
	if len(drift) > 0 {
		where = "warning about it"
		sentences = append(sentences, drift[0]+" No change to these files is sure to reach the group.")
	}
	sentences = append(sentences, r.Lead()...)
	if r.Cause != "" {
		sentences = append(sentences, fmt.Sprintf("Settings will not fix this: the diagnosis is %s. The %s says what will.", r.Cause, where))
	} else if r.Finding != "" && len(drift) == 0 && !slices.ContainsFunc(slices.Concat(r.Settings, r.Remove),
		func(s tuning.Setting) bool { return s.Purpose == tuning.Cure && !s.ByHand }) {
		sentences = append(sentences, fmt.Sprintf("No change proposed here cures %s.", r.Finding))
	}
	for _, s := range r.Settings {
		changes = append(changes, s.Key+"="+strings.ReplaceAll(s.Value, "org.apache.kafka.clients.consumer.", ""))
	}
	if len(changes) > 0 {
		sentences = append(sentences, fmt.Sprintf("For the %s client, set %s.", r.Client, words.Series(changes, len(changes))))
	}
	for _, s := range r.Remove {
		sentences = append(sentences, "Remove "+s.Key+".")
	}
	switch unchanged := len(r.Settings)+len(r.Remove) == 0; {
	case r.Diff != "":
		sentences = append(sentences, "The diff is for a person to review; nothing was changed.")
	case len(r.Edits) > 0:
		sentences = append(sentences, "The edits are for a person to review; nothing was changed. "+
			"No diff is shown, because a line that changes also holds text that may be secret.")
	case len(r.Candidates) > 0:
		sentences = append(sentences, fmt.Sprintf("There is no diff: choose one of the %s.", words.Count(len(r.Candidates), "candidate")))
	case r.ScaleByHand() > 0:
	case unchanged && len(r.Kept) > 0 && r.Finding == "":
		sentences = append(sentences, "The file needs no change.")
	case unchanged && r.Holds == "":
		sentences = append(sentences, "No change is proposed; the warnings say why.")
	}
	if slices.ContainsFunc(slices.Concat(r.Settings, r.Remove), func(s tuning.Setting) bool { return s.ByHand }) && len(r.Candidates) == 0 {
		sentences = append(sentences, "Some settings must be changed by hand; the warnings say why.")
	}
	if want := r.ScaleByHand(); want > 0 {
		sentences = append(sentences,
			fmt.Sprintf("The service has to be scaled by hand, to %s; the warnings say why.", words.Count(want, "consumer")))
	}
	if r.Basis == "" {
		sentences = append(sentences, "The batch size was not checked, since the processing time per record is unknown.")
	}
	if r.ConsumersNeeded > 0 {
		sentences = append(sentences, fmt.Sprintf("The group needs %s and %s.", words.Count(r.ConsumersNeeded, "consumer"), words.Count(r.PartitionsNeeded, "partition")))
	}
	if svc.Assumed {
		sentences = append(sentences, fmt.Sprintf("The client is assumed to be %s.", r.Client))
	}
	if r.ScaleByHand() > 0 && svc.Workload() != "" ||
		slices.ContainsFunc(r.Settings, func(s tuning.Setting) bool { return strings.HasSuffix(s.PlainKey, clients.Replicas) }) {
		sentences = append(sentences, fmt.Sprintf("The workload is %s.", quote.Name(svc.Workload())))
	}
	r.Summary = strings.Join(sentences, " ")
}
