package tools

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"kafkalag/diagnose"
	"kafkalag/diagnose/tuning"
	"kafkalag/internal/cluster"
	"kafkalag/internal/properties"
	"kafkalag/internal/quote"
	"kafkalag/internal/words"
	"kafkalag/internal/workspace"
)

var tuneConsumer = tool[tuneArgs, tuneResult]{
	name:  "tune_consumer",
	title: "Tune a Kafka consumer",
	description: "Work out a Java Kafka consumer's max.poll.records, max.poll.interval.ms, heartbeat and assignor, and how many consumers and partitions a rate takes. " +
		"With config_path it returns a diff for a person to review; it writes nothing. With group it measures what is not given. It also works with no broker.",
	run: (*toolbox).tuneConsumer,
}

type tuneArgs struct {
	Group         string  `json:"group,omitempty" jsonschema_description:"Live consumer group to measure."`
	ConfigPath    string  `json:"config_path,omitempty" jsonschema_description:"The consumer's .properties file, in the workspace."`
	Client        string  `json:"client,omitempty" jsonschema:"enum=java,enum=spring,enum=streams,enum=connect,enum=smallrye,enum=librdkafka,enum=confluent-js,enum=franz-go,enum=sarama,enum=kafka-go,enum=kafkajs,enum=kafka-python,enum=aiokafka" jsonschema_description:"Client library; detected if left out. Only java gets settings; the others get capacity."`
	MsPerRecord   float64 `json:"processing_ms_per_record,omitempty" jsonschema:"minimum=0.001,maximum=86400000" jsonschema_description:"Milliseconds that one record takes. Leave it out rather than guess."`
	TargetRate    float64 `json:"target_records_per_second,omitempty" jsonschema:"minimum=0.001,maximum=1000000000" jsonschema_description:"Rate to size the group for. Default: its present input."`
	Partitions    int     `json:"partitions,omitempty" jsonschema:"minimum=1,maximum=1000000" jsonschema_description:"Present partition count. Default: the group's."`
	CommitsInCode bool    `json:"commits_in_code,omitempty" jsonschema_description:"True only if you have seen the code commit after processing each batch. Allows turning auto commit off."`
}

type tuneResult struct {
	Summary string `json:"summary"`
	tuning.Plan
	Diff string `json:"diff,omitempty"`
	// Apply is the command that takes the diff on its standard input.
	Apply   string         `json:"apply,omitempty"`
	Skipped []diagnose.Gap `json:"skipped"`
}

func (box *toolbox) tuneConsumer(c call, args tuneArgs) (*tuneResult, error) {
	if args.Group == "" && args.ConfigPath == "" && args.MsPerRecord == 0 {
		return nil, errors.New("there is nothing to work from; give processing_ms_per_record, config_path or group")
	}
	in := tuning.Input{Client: args.Client, MsPerRecord: args.MsPerRecord, TargetRate: args.TargetRate, Partitions: args.Partitions, CommitsInCode: args.CommitsInCode}
	file, config, err := box.readConfig(args.ConfigPath)
	if err != nil {
		return nil, err
	}
	if config != nil {
		in.Config = config.Values()
	}
	r := &tuneResult{}
	if in.Live, r.Skipped, err = box.liveGroup(c, args); err != nil {
		return nil, err
	}
	in.StormBatch, _ = box.stormBatches.Get(args.Group)
	if r.Plan, err = tuning.Tune(in); err != nil {
		return nil, fmt.Errorf("%s: %w", quote.Name(args.ConfigPath), err)
	}
	if in.Live != nil && config != nil && args.MsPerRecord == 0 {
		box.stormBatches.Add(args.Group, r.StormBatch)
	}
	if config != nil {
		r.addDiff(file, config)
	}
	r.summarise(config != nil)
	return r, nil
}

func (box *toolbox) readConfig(name string) (workspace.File, *properties.File, error) {
	if name == "" {
		return workspace.File{}, nil, nil
	}
	file, err := box.workspace.Read(name)
	if err != nil {
		return file, nil, err
	}
	if !strings.EqualFold(path.Ext(file.Path), ".properties") {
		return file, nil, fmt.Errorf("%s is not a .properties file, the one format that is read; leave config_path out to get the settings alone", quote.Name(name))
	}
	config, err := properties.Parse(file.Data)
	if err != nil {
		return file, nil, fmt.Errorf("cannot read %s: %w", quote.Name(name), err)
	}
	return file, config, nil
}

// liveGroup watches only for a speed that was not given. With one, a cluster that is out of reach costs only the live checks.
func (box *toolbox) liveGroup(c call, args tuneArgs) (*diagnose.Observation, []diagnose.Gap, error) {
	if args.Group == "" {
		return nil, skipped(nil), nil
	}
	o, err := box.observe(c, args.Group, everything, windowArg{}, func(o *diagnose.Observation) diagnose.Needs {
		if pace := o.Pace(); args.MsPerRecord > 0 || pace.Storm != nil && pace.Storm.BatchAtMost > 0 {
			return diagnose.Needs{}
		}
		return diagnosisNeeds(o)
	})
	switch {
	case err == nil:
		return o, skipped(o.Gaps), nil
	case errors.Is(err, cluster.ErrUnknownGroup) || c.Err() != nil || args.MsPerRecord == 0 && args.ConfigPath == "":
		return nil, nil, err
	}
	return nil, []diagnose.Gap{{Part: diagnose.PartMembers, Reason: "The live group was not read: " + err.Error() + "."}}, nil
}

func (r *tuneResult) addDiff(file workspace.File, config *properties.File) {
	var changes []properties.Change
	for i, s := range slices.Concat(r.Settings, r.Remove) {
		if !s.ByHand {
			changes = append(changes, properties.Change{Key: s.Key, Value: s.Value, Remove: i >= len(r.Settings)})
		}
	}
	diff, err := config.Diff(file.Path, changes)
	if err != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("There is no diff: %s.", err))
	}
	if r.Diff = diff; diff != "" {
		r.Apply = "git -C " + quote.Shell(file.Root) + " apply --unidiff-zero"
	}
}

func (r *tuneResult) summarise(hasFile bool) {
	var changes, sentences []string
	for _, s := range r.Settings {
		changes = append(changes, s.Key+"="+strings.ReplaceAll(s.Value, "org.apache.kafka.clients.consumer.", ""))
	}
	if len(changes) > 0 {
		sentences = append(sentences, fmt.Sprintf("For the %s client, set %s.", r.Client, words.Series(changes, len(changes))))
	}
	for _, s := range r.Remove {
		sentences = append(sentences, "Remove "+s.Key+".")
	}
	switch {
	case r.Diff != "":
		sentences = append(sentences, "The diff is for a person to review; nothing was changed.")
	case len(sentences) == 0 && hasFile && len(r.Kept) > 0:
		sentences = append(sentences, "The file needs no change.")
	case len(sentences) == 0:
		sentences = append(sentences, "No change is proposed; the warnings say why.")
	}
	if r.MsPerRecord == 0 {
		sentences = append(sentences, "The batch size was not checked, since the time for one record is unknown.")
	}
	if r.ConsumersNeeded > 0 {
		sentences = append(sentences, fmt.Sprintf("The rate takes %s and %s.", words.Count(r.ConsumersNeeded, "consumer"), words.Count(r.PartitionsNeeded, "partition")))
	}
	if strings.HasPrefix(r.ClientEvidence, "Assumed") {
		sentences = append(sentences, "The client is assumed to be java.")
	}
	r.Summary = strings.Join(sentences, " ")
}
