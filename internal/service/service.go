// Package service reads a consumer's settings from the files of its service, and writes changes back as a diff.
// It joins the syntax of package configfile to the meanings of package clients.
package service

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

// Hints are what is known besides the files. A blank one is unknown.
type Hints struct {
	// Client is the one that the caller names, and LiveClient the one that the group's members look like.
	Client, LiveClient string
	Group              string
	// Environment names the values file, overlay or profile that is deployed.
	Environment string
	// LiveIsRecent is true where the members show that their client has a reliable cooperative assignor.
	LiveIsRecent bool
	Audience     ref.Audience

	// Line is that of one of the file's consumers, as a candidate gives it.
	Line int

	only *choice
	// atLine is the index of that consumer, once it is found. An edit may move its line.
	atLine *int
}

// A choice singles out one of a file's consumers, and one of its listeners.
type choice struct{ consumer, listener int }

// A Service is one consumer's client and settings.
type Service struct {
	Client *clients.Client
	// Evidence says what decided the client. Assumed is true where nothing did.
	Version, Evidence string
	Assumed           bool
	// Doubtful is true where the client was assumed for a file that any client could have.
	Doubtful bool
	// Values holds the plain value of each setting that the service has, by its Java key. It is nil without a file or a consumer in it.
	Values map[string]string
	// Candidates lists the consumers in a file that has several, none of which was chosen.
	Candidates []string
	// Environment is the one that was read. Environments lists several, none of which was chosen.
	Environment  string
	Environments []string
	Warnings     []string
	// Unread are the keys that nothing reads, and Invalid the values that the client would refuse.
	Unread, Invalid []Remark

	repo  *Repository
	hints Hints
	// given is the file that stands for the service, and source the one that holds the consumer.
	// named is the one that was asked about, where that only overrides the given one.
	given, source, named *Source
	// unversioned is true where a manifest brings the client in and leaves its version open.
	unversioned bool
	// listsOthers is true where the module has a manifest, and that lists no Kafka client.
	listsOthers bool
	// lacksBinder is true where Spring Cloud Stream's bindings go to another broker, or to Kafka Streams.
	lacksBinder bool
	bindings    []*clients.Layout

	// consumer is the chosen one of consumers, or nil. Those alike have the same group and settings, and get the same changes.
	// Those offered are the consumers before any was looked for in code.
	consumer                  *consumer
	consumers, alike, offered []*consumer
	// listeners are the module's annotations, and listening those of the consumer.
	listeners, listening []*consumer
	// blocks are the consumers that are named for a listener's group.
	blocks []*consumer
	// inCode takes the settings that the service's own config file has no key for.
	inCode *consumer
	// picked is true where code copies the keys of the consumer's file one by one.
	picked bool
	// whyNone says why there is no consumer, though the file shows one.
	whyNone string
	// ownContainer is true where Spring Boot's listener settings are bypassed.
	ownContainer bool

	// wirings are by the name of each container factory.
	wirings func() map[string]wiring

	// workload runs the service in this environment, and others in the rest.
	workload *deploy.Workload
	others   []*deploy.Workload
	// layers are all places that the service takes settings from, the strongest first.
	layers []place
	// profiles are those that the caller chose.
	profiles []string
	// refusal is for an environment that the service does not have.
	refusal error
}

// Load works out the client, and reads the settings if there is a source. It fails for a value that the client would refuse.
func (r *Repository) Load(source *Source, hints Hints) (*Service, error) {
	if source != nil {
		r.parsed[source.Abs()] = source
	}
	s := r.load(source, hints)
	if s.refusal != nil {
		return nil, s.refusal
	}
	if len(s.Invalid) > 0 && s.Values == nil {
		return nil, fmt.Errorf("%s: %s", quote.Name(s.Invalid[0].File), s.Invalid[0].Message)
	}
	return s, nil
}

func (r *Repository) load(source *Source, hints Hints) *Service {
	return r.survey(source, hints).settle(hints.only)
}

// survey reads what all the consumers of a file have in common.
func (r *Repository) survey(source *Source, hints Hints) *Service {
	s := &Service{repo: r, hints: hints, given: source, source: source}
	if s.detect(); source == nil {
		return s
	}
	if main := s.mainFile(); main != nil {
		s.source = main
		s.given, s.named = main, source
	}
	// Which workload a deployment's file stands for is known once the consumer is.
	if !s.isInDeployment() && !s.chooseEnvironment(r.workloadsOf(s.source, hints.Group)) {
		return s
	}
	s.readLayers()
	s.Client = s.variant()
	s.listeners = remember(r.afterEdits, "listeners of "+s.module()+s.Client.ID, s.findListeners)
	s.wirings = sync.OnceValue(s.findWirings)
	s.findConsumers()
	s.offered = s.consumers
	return s
}

// variant is the client as the service's options make it behave.
func (s *Service) variant() *clients.Client {
	switch blocks := s.Client.Signs.Blocks; {
	case blocks != nil && s.codeWith(blocks) == nil && len(s.repo.loopsOf(s.module())) > 0:
		return s.Client.NotBlocking()
	case s.Client.Has(clients.Guarantee) && slices.ContainsFunc(slices.Concat(s.layers, allPlaces(s.source)), func(p place) bool {
		return slices.ContainsFunc(p.entries().Entries, func(e *configfile.Entry) bool {
			return strings.HasSuffix(dotted(e.Key), clients.Guarantee) && strings.Contains(configfile.Fold(e.Value), "exactlyonce")
		})
	}):
		return s.Client.ExactlyOnce()
	}
	return s.Client
}

// SharesGroup is true where the service has further consumers or listeners in the group.
func (s *Service) SharesGroup() bool {
	if s.consumer == nil {
		return false
	}
	group := s.groupOf(s.consumer)
	isIn := func(c *consumer) bool { return c.profile == s.consumer.profile && cmp.Or(s.groupOf(c), group) == group }
	return list.Count(s.consumers, isIn) > 1 || list.Count(s.listeners, isIn) > 1
}

// isInDeployment is true where the consumer's keys stand in a manifest, a values file or a file of variables that one reads.
func (s *Service) isInDeployment() bool {
	return len(s.repo.readersOf(s.source.File)) > 0 ||
		slices.ContainsFunc(s.source.parsed.Sections, func(section *configfile.Section) bool { return section.ConfigMap })
}

// settle gives the service of one consumer, and leaves the survey as it is.
func (s *Service) settle(only *choice) *Service {
	one := *s
	one.hints.only, one.consumers, one.Warnings = only, copies(s.consumers), slices.Clip(s.Warnings)
	if s.wirings == nil { // there is no file, or no one environment
		return &one
	}
	if one.locate(); one.consumer != nil {
		one.readValues()
		one.noteIgnoredKeys()
		one.noteProfileFiles()
		if one.workload != nil && one.workload.Unread != "" {
			one.warn("What is deployed is not known: %s.", one.workload.Unread)
		}
	} else {
		one.noteNoConsumer()
	}
	return &one
}

// locate finds the consumer, and every place that it takes settings from.
func (s *Service) locate() {
	if s.choose(s.hints.Group, s.hints.only); s.consumer != nil && s.isInDeployment() {
		if !s.chooseEnvironment(s.repo.workloadsWith(s.consumer)) {
			s.consumer = nil
			return
		}
		s.readLayers()
	}
	if s.consumer != nil {
		s.chooseListeners(s.consumer)
		for _, c := range s.chosen() {
			s.layerOverrides(c)
		}
	}
	if s.Client.BuildsFactories && (s.consumer == nil || s.consumer.layout.Binding == "") {
		s.followFactories()
	} else if s.consumer != nil && s.consumer.layout.Replaceable {
		s.followStreams()
	}
	if matches(s.Client.Signs.Groupless, s.source.parsed.Code) {
		s.giveUp("the code in %s joins no group at the broker, so these settings do not apply", quote.Name(s.source.Path))
	}
	if s.consumer == nil {
		return
	}
	if s.consumer.layout.Unbound {
		s.layerCode()
	}
	s.layerListeners()
}

// mainFile is the framework's own config file, for a source that only overrides it: listeners, a factory that starts from it, or a Deployment.
func (s *Service) mainFile() *Source {
	if !s.Client.Expands || isApplicationFile(s.source.File) {
		return nil
	}
	var found []*Source
	if code := s.source.parsed; code.Language != "" && (len(s.as(s.Client).consumers) == 0 || fromBoot().MatchString(code.Code)) {
		found = s.repo.applicationFiles(s.source, isMain)
	} else if readers := s.repo.readersOf(s.source.File); len(readers) > 0 {
		for _, w := range readers {
			found = append(found, s.repo.mainFilesBy()[w]...)
		}
		found = list.Distinct(found)
	}
	found, _ = narrowed(found, func(main *Source) bool { return mentions(main.Data, []string{"kafka"}) })
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// Workload names the one that runs the service. It is blank if none was found.
func (s *Service) Workload() string {
	if s.workload == nil {
		return ""
	}
	return s.workload.Name
}

// File is the one that holds the consumer, or else the one that was given. It is nil without either.
func (s *Service) File() *Source { return s.source }

// Locate is where a key gets its value, or else where the consumer is configured.
func (s *Service) Locate(key string) observation.Location {
	if v := s.sizeOf(key); v != nil {
		return originOf(v)
	}
	if found := s.consumer.all(key); len(found) > 0 {
		winner := s.follow(found[0])
		return winner.in.source.at(winner.Line)
	}
	if home := cmp.Or(s.inCode, s.consumer); home.near != nil {
		return home.source.at(home.near.Line)
	}
	return s.source.at(1)
}

// Places lists where the consumer takes settings from.
func (s *Service) Places() (places []observation.Location) {
	for _, layer := range s.consumer.layers {
		places = append(places, layer.source.at(0))
	}
	if places = append(places, s.given.at(0)); s.workload != nil {
		places = append(places, observation.Location{File: s.workload.File.Path})
	}
	return places
}

func (s *Service) chosen() []*consumer { return append([]*consumer{s.consumer}, s.alike...) }

func (s *Service) warn(format string, args ...any) {
	if warning := s.hints.Audience.Sprintf(format, args...); !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// noteProfileFiles names the profiles that override the consumer and are not taken to be deployed.
func (s *Service) noteProfileFiles() {
	if !isApplicationFile(s.source.File) || profileOf(s.source) != "" {
		return
	}
	deployed := s.deployedProfiles()
	for _, source := range s.repo.applicationFiles(s.source,
		func(profile string) bool { return profile != "" && !slices.Contains(deployed, profile) }) {
		if s.hints.only == nil && slices.ContainsFunc(s.scan(source, s.consumer.layout), (*consumer).hasSettings) {
			s.warn("%s overrides consumer settings. If that profile is deployed, give that file as %s.", quote.Name(source.Path), ref.ConfigPath)
		}
	}
}
