package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkalag/diagnose"
	"kafkalag/internal/analysis/model"

	"kafkalag/diagnose/tuning"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

var tuneConsumer = tool[tuneArgs, tuneResult]{
	name:  "tune_consumer",
	title: "Tune a Kafka consumer",
	description: "Work out a Kafka consumer's batch size (max.poll.records), max.poll.interval.ms, heartbeat and assignor in its own client's spelling, and how many consumers and partitions a rate takes. " +
		"It returns a diff of the service's config for a person to review, and writes nothing. With group it measures what is not given. It also works with no broker.",
	run: (*toolbox).tuneConsumer,
}

// searchTime is what the deadline leaves of the longest watch, less the time to read the cluster.
const searchTime = 8 * time.Second

type tuneArgs struct {
	Group         string  `json:"group,omitempty" jsonschema_description:"Live consumer group to measure."`
	ConfigPath    string  `json:"config_path,omitempty" jsonschema_description:"File that sets up the consumer: properties, YAML, JSON, .env or source code. Default: the one in the workspace that names the group."`
	Client        string  `json:"client,omitempty" jsonschema:"enum=java,enum=spring,enum=streams,enum=connect,enum=smallrye,enum=librdkafka,enum=confluent-js,enum=franz-go,enum=sarama,enum=kafka-go,enum=kafkajs,enum=kafka-python,enum=aiokafka" jsonschema_description:"Client library; detected if left out."`
	MsPerRecord   float64 `json:"processing_ms_per_record,omitempty" jsonschema:"minimum=0.001,maximum=86400000" jsonschema_description:"Milliseconds that one record takes. Leave it out rather than guess."`
	TargetRate    float64 `json:"target_records_per_second,omitempty" jsonschema:"minimum=0.001,maximum=1000000000" jsonschema_description:"Rate to size the group for. Default: its present input."`
	Partitions    int     `json:"partitions,omitempty" jsonschema:"minimum=1,maximum=1000000" jsonschema_description:"Present partition count. Default: the group's."`
	CommitsInCode bool    `json:"commits_in_code,omitempty" jsonschema_description:"True only if you have seen the code commit after processing each batch. Allows turning auto commit off."`
}

type tuneResult struct {
	Summary string `json:"summary"`
	tuning.Plan
	ClientEvidence string `json:"client_evidence"`
	// ConfigPath is the file that was read. Candidates are the files, or the consumers in one, among which none was chosen.
	ConfigPath string   `json:"config_path,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	LeftOut    *leftOut `json:"left_out,omitempty"`
	Diff       string   `json:"diff,omitempty"`
	// Apply is the command that takes the diff on its standard input.
	Apply string `json:"apply,omitempty"`
	// Snippet holds the settings that are not in the diff.
	Snippet string            `json:"snippet,omitempty"`
	Skipped []observation.Gap `json:"skipped"`

	terse bool
}

func (box *toolbox) tuneConsumer(c call, args tuneArgs) (*tuneResult, error) {
	if args.Group == "" && args.ConfigPath == "" && args.MsPerRecord == 0 {
		return nil, errors.New("there is nothing to work from; give processing_ms_per_record, config_path or group")
	}
	r, hints := &tuneResult{}, service.Hints{Client: args.Client, Group: args.Group}
	source, notes, err := box.findConfig(c, args.ConfigPath, hints, r)
	if err != nil {
		return nil, err
	}
	in := tuning.Input{MsPerRecord: args.MsPerRecord, TargetRate: args.TargetRate, Partitions: args.Partitions, CommitsInCode: args.CommitsInCode}
	live, gaps, err := box.liveGroup(c, args, source != nil || len(r.Candidates) > 0)
	if err != nil {
		return nil, err
	}
	if in.Live, r.Skipped = (*diagnose.Observation)(live), gaps; live != nil {
		hints.LiveClient = live.LikelyClient()
	}
	svc, err := service.Load(box.workspace, source, hints)
	if err != nil {
		return nil, err
	}
	in.Client, in.Version, in.Doubtful, in.Config = svc.Client.ID, svc.Version, svc.Doubtful, svc.Values
	in.StormBatch, _ = box.stormBatches.Get(args.Group)
	if r.Plan, err = tuning.Tune(in); err != nil {
		return nil, err
	}
	if in.Live != nil && in.Config != nil && args.MsPerRecord == 0 {
		box.stormBatches.Add(args.Group, r.StormBatch)
	}
	if err := r.addDiff(svc, source); err != nil {
		return nil, err
	}
	r.ClientEvidence, r.Candidates = svc.Evidence, append(r.Candidates, svc.Candidates...)
	r.Warnings = append(append(r.Warnings, notes...), svc.Warnings...)
	r.summarise(svc)
	return r, nil
}

// findConfig opens the file that was named, or else the only one that configures the group. It lists several in r.
func (box *toolbox) findConfig(c call, path string, hints service.Hints, r *tuneResult) (source *service.Source, warnings []string, err error) {
	if path != "" {
		source, err = service.Open(box.workspace, path)
		return source, nil, err
	}
	if hints.Group == "" || len(box.workspace) == 0 {
		return nil, nil, nil
	}
	ctx, cancel := context.WithTimeout(c, searchTime)
	defer cancel()
	found, err := service.Find(ctx, box.workspace, hints)
	if err == nil && len(found) == 1 {
		return found[0], nil, nil
	}
	for _, candidate := range found {
		name := candidate.Path
		if len(box.workspace) > 1 {
			name = filepath.Join(candidate.Root, name)
		}
		r.Candidates = append(r.Candidates, quote.Text(name))
	}
	why := "no file in the workspace was found to configure this group"
	switch {
	case ctx.Err() != nil:
		why = "the workspace is too large to search in " + words.Duration(searchTime)
	case err != nil:
		why = err.Error()
	case len(found) > 1:
		why = "several files configure this group, listed in candidates"
	}
	return nil, []string{fmt.Sprintf("There is no diff: %s. Call again with the file that is deployed as config_path.", why)}, nil
}

// liveGroup watches only for a speed that was not given. With one, or with a file, a cluster that is out of reach costs only the live checks.
func (box *toolbox) liveGroup(c call, args tuneArgs, hasFile bool) (*observation.Observation, []observation.Gap, error) {
	if args.Group == "" {
		return nil, skipped(nil), nil
	}
	o, err := box.observe(c, args.Group, everything, windowArg{}, func(o *observation.Observation) observation.Needs {
		needs := diagnosisNeeds(o)
		if pace := model.New(o).Pace(); args.MsPerRecord > 0 || pace.Storm != nil && pace.Storm.BatchAtMost > 0 {
			needs.Watch = 0
		}
		return needs
	})
	switch {
	case err == nil:
		return o, skipped(o.Gaps), nil
	case errors.Is(err, kafka.ErrUnknownGroup) || c.Err() != nil || args.MsPerRecord == 0 && !hasFile:
		return nil, nil, err
	}
	return nil, []observation.Gap{{Part: observation.PartMembers, Reason: "The live group was not read: " + err.Error() + "."}}, nil
}

func (r *tuneResult) addDiff(svc *service.Service, source *service.Source) (err error) {
	patch := svc.NewPatch()
	for i, s := range r.Settings {
		r.Settings[i].Key, r.Settings[i].ByHand = svc.Name(s.PlainKey), !patch.Set(s.PlainKey, s.PlainValue) && source != nil
	}
	for i, s := range r.Remove {
		r.Remove[i].Key, r.Remove[i].ByHand = svc.Name(s.PlainKey), !patch.Remove(s.PlainKey)
	}
	for i, s := range r.Kept {
		r.Kept[i].Key = svc.Name(s.PlainKey)
	}
	if r.Snippet = patch.Snippet(); source == nil {
		return nil
	}
	r.ConfigPath = quote.Text(source.Path)
	if r.Diff, err = patch.Diff(); r.Diff != "" {
		r.Apply = "git -C " + quote.Shell(source.Root) + " apply --unidiff-zero"
	}
	return err
}

func (r *tuneResult) summarise(svc *service.Service) {
	var changes, sentences []string
	if r.Cause != "" {
		sentences = append(sentences, fmt.Sprintf("Settings will not cure this: the diagnosis is %s. The first warning says what will.", r.Cause))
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
	case len(r.Candidates) > 0:
		sentences = append(sentences, fmt.Sprintf("There is no diff, since %s could be meant.", words.Count(len(r.Candidates), "candidate")))
	case unchanged && len(r.Kept) > 0:
		sentences = append(sentences, "The file needs no change.")
	case unchanged:
		sentences = append(sentences, "No change is proposed; the warnings say why.")
	}
	if slices.ContainsFunc(slices.Concat(r.Settings, r.Remove), func(s tuning.Setting) bool { return s.ByHand }) && len(r.Candidates) == 0 {
		sentences = append(sentences, "What is marked by_hand is in no diff; the warnings say why.")
	}
	if r.Basis == "" {
		sentences = append(sentences, "The batch size was not checked, since the time for one record is unknown.")
	}
	if r.ConsumersNeeded > 0 {
		sentences = append(sentences, fmt.Sprintf("The rate takes %s and %s.", words.Count(r.ConsumersNeeded, "consumer"), words.Count(r.PartitionsNeeded, "partition")))
	}
	if svc.Assumed {
		sentences = append(sentences, fmt.Sprintf("The client is assumed to be %s.", r.Client))
	}
	r.Summary = strings.Join(sentences, " ")
}

// shrink drops candidates, then the settings that need no change, then the ends of explanations. It never touches the diff.
func (r *tuneResult) shrink() bool {
	dropped := 0
	if r.LeftOut != nil {
		dropped = r.LeftOut.Rows
	}
	switch count := len(r.Candidates); {
	case count > 1:
		r.Candidates = r.Candidates[:fewer(count)]
		r.LeftOut = leaveOut(dropped+count-len(r.Candidates), "Search the workspace for the group's id.")
	case len(r.Kept) > 0:
		r.Kept, r.LeftOut = nil, leaveOut(dropped+len(r.Kept), "Those that need no change are listed once the diff is applied.")
	case !r.terse:
		r.terse = true
		for i := range r.Settings {
			r.Settings[i].Reason = firstSentence(r.Settings[i].Reason)
		}
		for i := 1; i < len(r.Warnings); i++ {
			r.Warnings[i] = firstSentence(r.Warnings[i])
		}
		r.Summary += " Reasons and warnings are cut to their first sentence: once the diff is applied, call again for the rest."
	default:
		return false
	}
	return true
}

func firstSentence(text string) string {
	if first, _, cut := strings.Cut(text, ". "); cut {
		return first + "."
	}
	return text
}
