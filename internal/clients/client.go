// Package clients holds, as data, all that differs between Kafka client libraries: the names, units and
// defaults of their settings, what they refuse, and how they move to cooperative rebalancing. It is pure.
package clients

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"kafkalag/internal/text/lazy"
)

// Every setting goes by its Java key, or by one in that style where Java has none. Its plain
// value is a whole number, true or false, a word of Java's, or assignors as the broker names them.
const (
	GroupID          = "group.id"
	MaxPollRecords   = "max.poll.records"
	MaxPollInterval  = "max.poll.interval.ms"
	RebalanceTimeout = "rebalance.timeout.ms"
	RecordAge        = "throttled.unprocessed-record-max-age.ms"
	SessionTimeout   = "session.timeout.ms"
	Heartbeat        = "heartbeat.interval.ms"
	FetchBytes       = "fetch.max.bytes"
	PartitionBytes   = "max.partition.fetch.bytes"
	Strategy         = "partition.assignment.strategy"
	GroupProtocol    = "group.protocol"
	ProtocolType     = "group.protocol.type"
	RemoteAssignor   = "group.remote.assignor"
	AutoCommit       = "enable.auto.commit"
	OffsetReset      = "auto.offset.reset"
	InstanceID       = "group.instance.id"
	AutoStore        = "enable.auto.offset.store"
	RequestTimeout   = "request.timeout.ms"
	// TransactionTimeout bounds the work of Kafka Streams where its Guarantee is exactly once.
	TransactionTimeout = "transaction.timeout.ms"
	Guarantee          = "processing.guarantee"
	MaxIdle            = "connections.max.idle.ms"
)

// What a framework or a deployment adds to the client's own settings.
const (
	// Threads is the consumers in one instance. It is blank where it can be set and is not.
	Threads  = "threads"
	Replicas = "replicas"
	// MinReplicas and MaxReplicas are an autoscaler's bounds. With one there are no Replicas, since it overrides them.
	MinReplicas = "min.replicas"
	MaxReplicas = "max.replicas"
	AckMode     = "ack.mode"
	Topics      = "topics"
	TopicsRegex = "topics.regex"
	// CommitStrategy is SmallRye's.
	CommitStrategy = "commit-strategy"
	// HostName is how the place that sets InstanceID can name the pod. It is missing where it cannot.
	HostName = "host.name"

	Tolerance          = "errors.tolerance"
	DeadLetterTopic    = "errors.deadletterqueue.topic.name"
	DeadLetterReplicas = "errors.deadletterqueue.topic.replication.factor"
	DeadLetterHeaders  = "errors.deadletterqueue.context.headers.enable"
)

const (
	// Unknown is the value of a setting that is set outside the file.
	Unknown = "?"
	// Unlimited is the batch size of a client that hands over all that it has fetched.
	Unlimited = -1
	// Cooperative is the assignor that moves only the partitions that must move.
	Cooperative = "cooperative-sticky"
	// Custom is any assignor that is not the library's own.
	Custom = "custom"
)

// A Client is one library, or a framework around one.
type Client struct {
	ID       string
	Settings map[string]Setting
	// Refuses gives the reason against each Java key that users copy to this client.
	Refuses map[string]string
	// IgnoresSince is the version from which it ignores them instead.
	IgnoresSince string

	// Limits are the timeouts within which the work between two polls must end.
	Limits []string
	// Reports is the setting that the broker shows as the rebalance timeout, once multiplied by ReportFactor.
	Reports      string
	ReportFactor int
	// PollCoversSession is true where a poll interval below the session timeout stops the client from starting.
	PollCoversSession bool
	// ShortSessionBefore is the version that raised the default session timeout from 10 s.
	ShortSessionBefore string
	// SlowWork says what the settings cannot do for slow work.
	SlowWork string
	// PollsAside is true where slow work never holds up the group, and PollsWithinBatch where only one slow record can.
	PollsAside, PollsWithinBatch bool
	// FixedBatch is the batch size of a version that has no setting for it.
	FixedBatch int
	// Outlast are the network timeouts that must each exceed the one before, and the first of them the rebalance timeout.
	Outlast []string
	// ChecksHeartbeat is true where a heartbeat interval that is not below the session timeout stops the client from starting.
	ChecksHeartbeat bool
	// ChecksProtocolSince is the version from which it refuses the classic timeouts and assignor beside group.protocol=consumer.
	ChecksProtocolSince string
	// Older changes a copy of the client into the versions before OlderThan.
	Older     func(*Client)
	OlderThan string
	// Oldest is the first version that has these settings.
	Oldest string

	// SharedByThreads is what the consumer threads of an instance share. With ThreadsAreTotal, they are spread over the instances.
	SharedByThreads string
	ThreadsAreTotal bool

	Assignors Assignors
	// CommitsItself is true for a framework that turns auto commit off and commits for the application.
	CommitsItself bool
	// StoresEarly is true where auto commit covers a record from the moment that it is handed over.
	StoresEarly bool
	// PollsAhead is true for a framework that polls again before the last batch is done, so that auto commit can lose records.
	PollsAhead bool
	// Expands is true for a framework that fills in ${VARIABLE} in its config files.
	Expands bool

	// Layouts are the ways in which a file can hold the settings, besides their bare names.
	Layouts []*Layout
	// Annotation is the layout of a @KafkaListener. With BuildsFactories, code can take the place of the config files.
	Annotation      *Layout
	BuildsFactories bool
	// Snippet is the format of one setting in source code. It is blank for a client that is set up with text.
	Snippet string
	// GoDurations is true where times are of Go's type, not milliseconds.
	GoDurations bool

	Live  Live
	Signs Signs
}

// A Setting is one client's form of a key.
type Setting struct {
	Name string
	// Default is zero for a setting that is not a number. Most is zero for the largest 32-bit number.
	Default, Most int
	// Since is the first version that takes it, where earlier ones refuse it.
	Since string
	// Words maps plain values to the client's, where they differ.
	Words map[string]string
}

// A Path is how a running group gets to the cooperative assignor.
type Path int

// A client with NoPath has no cooperative mode, or no other.
const (
	NoPath Path = iota
	// Rolling lists both assignors in one deploy, and drops the eager one in the next.
	Rolling
	// Restart stops every member before any starts, since the client refuses a mixed list.
	Restart
)

// Assignors says how a client names its assignors, and changes them.
type Assignors struct {
	Path Path
	// Names maps the broker's name to the client's, and List is the format of several, joined by commas.
	Names map[string]string
	List  string
	// Default is the one that a group chooses if none is set.
	Default string
	// OffersCooperative is true where recent versions list it by default, behind Default.
	OffersCooperative bool
	// Since is the first version with a reliable cooperative assignor, and Needs that in words.
	Since, Needs string
	// Check is what must be made sure of first. It keeps the first step out of the diff.
	Check string
	// Cost is what the change asks of the code, and CommitCost what it also asks of code that commits.
	Cost, CommitCost string
	// Single is true where only one can be set.
	Single bool
}

// Signs tell a client from the others.
type Signs struct {
	// Keys matches a key that only this client reads, in lower case with dots for underscores. Imports matches its source code.
	Keys, Imports lazy.Pattern
	// OwnKeys matches, as they are written, the keys of .NET's class.
	OwnKeys lazy.Pattern
	// Assignors matches a list of them that no other client takes.
	Assignors lazy.Pattern
	// Dependencies are its names in manifests. The version is that of the first of Versions, if it has such a list.
	Dependencies, Versions []string
	Languages              []string
	// Options matches all the code that leads up to settings that the library takes, where their names do not show it.
	Options lazy.Pattern
	// Override begins the names of the methods with which code overrides a setting of the config file.
	Override string
	// Blocks matches the option without which slow work holds up no rebalance.
	Blocks lazy.Pattern
	// Groupless matches code that uses it without joining a group, so that no timeout applies.
	Groupless lazy.Pattern
	// Image matches a container image of it. Its groups are the major and the minor version, which FromImage turns into Kafka's.
	Image     lazy.Pattern
	FromImage func(major, minor int) (int, int)
	// Loops matches the code that polls, or that declares a listener.
	Loops lazy.Pattern
	// Commits matches code that has the framework commit, where it does so only if asked.
	// NeverCommits matches code for whose records it cannot, and NeverCommitsWhy says what that code does.
	Commits, NeverCommits lazy.Pattern
	NeverCommitsWhy       string
	// BuiltOn is the library that it wraps. With KeepsClientID, the broker cannot tell the two apart.
	BuiltOn       string
	KeepsClientID bool
}

// Named is nil for an unknown id.
func Named(id string) *Client {
	if i := slices.IndexFunc(All, func(c *Client) bool { return c.ID == id }); i >= 0 {
		return All[i]
	}
	return nil
}

// At is the client as it was in a version. A blank one stands for the latest.
func (c *Client) At(version string) *Client {
	if !Before(version, c.OlderThan) {
		return c
	}
	older := *c
	older.Settings = maps.Clone(c.Settings)
	c.Older(&older)
	return &older
}

// ExactlyOnce is Kafka Streams with transactions, each of which must end within a timeout of its own.
func (c *Client) ExactlyOnce() *Client {
	with := *c
	with.Settings, with.Limits = maps.Clone(c.Settings), append(slices.Clip(c.Limits), TransactionTimeout)
	// A broker's transaction.max.timeout.ms is 15 minutes by default.
	with.Settings[TransactionTimeout] = Setting{Name: TransactionTimeout, Default: 10_000, Most: 900_000}
	return &with
}

// NotBlocking is franz-go without BlockRebalanceOnPoll.
func (c *Client) NotBlocking() *Client {
	aside := *c
	aside.PollsAside = true
	aside.SlowWork = "Without kgo.BlockRebalanceOnPoll, franz-go rejoins in goroutines of its own, " +
		"so slow work evicts no member and no timeout is raised. " +
		"Records in hand at a rebalance may be handled twice."
	return &aside
}

// Has reports whether the client has a setting.
func (c *Client) Has(key string) bool { return c.Settings[key].Name != "" }

// Name is the client's name for a key.
func (c *Client) Name(key string) string {
	if c.Has(key) {
		return c.Settings[key].Name
	}
	return key
}

// IsTime reports whether a key holds milliseconds.
func IsTime(key string) bool { return strings.HasSuffix(key, ".ms") }

// Spell gives a plain value as the client takes it. It is true if that is source code and not a literal.
func (c *Client) Spell(key, plain string) (string, bool) {
	if ms, err := strconv.Atoi(plain); err == nil && c.GoDurations && IsTime(key) {
		if ms%1000 == 0 {
			return fmt.Sprintf("%d * time.Second", ms/1000), true
		}
		return plain + " * time.Millisecond", true
	}
	if key == Strategy && plain != "" {
		names := strings.Split(plain, ",")
		for i, name := range names {
			names[i] = c.Assignors.Names[name]
		}
		if c.Assignors.List == "" {
			return strings.Join(names, ","), false
		}
		return fmt.Sprintf(c.Assignors.List, strings.Join(names, ", ")), true
	}
	if word, differs := c.Settings[key].Words[plain]; differs {
		return word, word != "true" && word != "false"
	}
	return plain, false
}

// Before reports whether a version is known to be older than another.
func Before(version, other string) bool {
	return semver.IsValid("v"+version) && other != "" && semver.Compare("v"+version, "v"+other) < 0
}
