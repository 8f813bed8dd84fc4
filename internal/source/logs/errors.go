package logs

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalag/internal/observation"
)

// A meaning is a kind of error, by the protocol's errors and by other spellings: librdkafka's and sarama's descriptions, and the
// errors that never cross the wire. Case, spaces and punctuation do not count, so one name matches its form in every language.
type meaning struct {
	kind      observation.LogKind
	errors    []*kerr.Error
	spellings string
}

func errs(all ...*kerr.Error) []*kerr.Error { return all }

// groupErrors come and go in a group's life, and count at any level.
var groupErrors = []meaning{
	{observation.LogFenced, errs(kerr.FencedInstanceID, kerr.UnreleasedInstanceID),
		"fenced by another instance|fenced group.instance.id|static consumer fenced|due to fenced id error"},
	// The text of CommitFailedException always blames the poll interval, so it proves only that the member was gone.
	{observation.LogEvicted, errs(kerr.UnknownMemberID, kerr.FencedMemberEpoch),
		"broker: unknown member|member is not known in the current generation|member_id was not recognized|" +
			"group partition assignment lost|commit cannot be completed since the group has already|kicked out of the group"},
	{observation.LogOutOfRange, errs(kerr.OffsetOutOfRange), "is out of range for|requested offset is outside the range"},
	{observation.LogNoCoordinator, errs(kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress),
		"group that is not coordinated by this broker|still loading offsets|group coordinator not found"},
}

// faults has the most telling first, since a refusal also ends in a lost connection.
var faults = []meaning{
	{observation.LogOutOfMemory, nil, "out of memory|memoryerror"},
	{observation.LogGroupDenied, errs(kerr.GroupAuthorizationFailed), "not authorized to access this group"},
	{observation.LogTopicDenied, errs(kerr.TopicAuthorizationFailed), "not authorized to access this topic|not authorized to read from"},
	{observation.LogOtherProtocol, errs(kerr.InconsistentGroupProtocol, kerr.UnsupportedAssignor), "group protocol type is incompatible"},
	{observation.LogBadTimeout, errs(kerr.InvalidSessionTimeout), "session timeout is outside the allowed range"},
	{observation.LogGroupFull, errs(kerr.GroupMaxSizeReached),
		"group has reached maximum size|group has reached its max|configured maximum number of members"},
	{observation.LogNoCodec, errs(kerr.UnsupportedCompressionType),
		"unsupported codec|unknowncodec|compression not implemented|bytes failed: local: not implemented|" +
			"could not initialize class org.xerial.snappy|cannot unpack libzstd-jni"},
	{observation.LogTooLarge, nil, "larger than the fetch size|too large to fetch|larger than consumer.fetch.max"},
	{observation.LogBadCredentials, errs(kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState),
		"sasl authentication error"},
}

// platformErrors do not say who was called: a broker, the sink, or anything else. The line around them does.
var platformErrors = []meaning{
	{observation.LogPoolExhausted, nil, "queuepool limit of size"}, // it goes on to say that a connection timed out
	{observation.LogBadTLS, nil, "ssl handshake failed|sslhandshakeexception|certificate verify failed|x509: certificate|" +
		"unable to verify the first certificate|self-signed certificate|tls: bad certificate|does not look like a tls handshake"},
	{observation.LogBadCredentials, nil, "authentication failed|authentication failure|local: authentication|" +
		"failed authentication|access denied for user"},
	{observation.LogUnresolved, nil, "unknownhost|no such host|name or service not known|nodename nor servname|failure in name resolution|" +
		"getaddrinfo|failed to resolve|host resolution failure|dns resolution fail|dns lookup failed|no resolvable bootstrap"},
	{observation.LogUnreachable, nil, "connection refused|actively refused|econnrefused|connect call failed|could not be established|" +
		"no route to host|ehostunreach|network is unreachable|connection timed out|connect timed out|connection timeout|etimedout|" +
		"connection setup timed out|all broker connections are down|no brokers available|run out of available brokers"},
	{observation.LogPoolExhausted, nil, "connection is not available, request timed out|timeout waiting for connection from pool|" +
		"pool exhausted"},
	{observation.LogSinkFailed, nil, "retriableexception from sinktask|read-only transaction|--read-only option|too many connections|" +
		"too many clients|too many requests|service unavailable|bad gateway|gateway timeout|no space left on device|clusterblockexception|" +
		"communications link failure|read timed out|i/o timeout"},
}

// keys gives an error's code name, its Java exception and the start of its description, and then the other spellings.
func (m meaning) keys() []string {
	const distinctStart = 50
	keys := strings.Split(m.spellings, "|")
	for _, e := range m.errors {
		description, _, _ := strings.Cut(e.Description[:min(len(e.Description), distinctStart)], ":")
		keys = append(keys, e.Message, strings.TrimSuffix(e.Message, "_FAILED")+"Exception", description)
	}
	return keys
}

// A sign is what words on a line tell of who wrote it, and of what.
type sign uint16

const (
	ofClient  sign = 1 << iota // the Kafka client speaks of its own connections
	ofHandler                  // the code that handles records has thrown
	ofOther                    // a producer, an admin client or Connect's worker wrote it
	ofBroker
	ofTool // kafka-consumer-groups has failed
	ofWrite
	ofTelemetry
	ofOffsets
	failed
	retried
	givenUp
)

var signs = map[sign]string{
	ofClient: "broker|bootstrap|advertised.listeners|coordinator|rdkafka|sarama|kafkaerror|kafkaconnection|kafkajsconnection|networkclient",
	ofHandler: "listenerexecutionfailed|when calling eachmessage|when calling eachbatch|from sinktask|sqlexception|" +
		"exception caught in process|deserializing|deserialization",
	ofOther: "producer clientid|rdkafka#producer|adminclient clientid|worker clientid",
	ofBroker: "replicafetcher|socketserver listenertype|socketserver brokerid|controller id=|controllerchannelmanager|raftmanager|" +
		"data-plane-kafka|kafka-request-handler|expirationreaper|group-metadata-manager|group.groupcoordinator|member id rejoins",
	ofTool:      "group command failed",
	ofWrite:     "write|insert|upsert|store|save|persist",
	ofTelemetry: "export|telemetry|metrics|spans",
	ofOffsets:   "commit|fetch|producing",
	failed: "error|fail|exception|fatal|panic|unable|cannot|could not|crash|kafka server: the|traceback|" +
		"invalid|segmentation fault|disconnected|are down",
	retried: "retry|retries|attempt",
	givenUp: "skipping|skipped|dead letter|exhausted for|logandcontinue",
}

// libraries has the words that give a client library away. One that wraps another comes before it.
var libraries = [][2]string{
	{observation.KafkaStreams, "streamthread"}, {"kafkajs", "kafkajs"}, {"aiokafka", "aiokafka"}, {"sarama", "sarama|kafka server: the"},
	{"kafka-python", "kafka-python|kafka.errors.k|kafka.coordinator.consumer"}, {"kafka-go", "segmentio/kafka-go|to consumer group coordinator"},
	{"franz-go", "member_id: kgo|group manage loop|manage the group lifecycle|broker: seed_"},
	{"librdkafka", "rdkafka|kafkaerror{code|thrd:main"},
}
