package paste

import (
	"slices"
	"strings"
)

const (
	failed = "Executing consumer group command failed"
	// traceLines is how far below the tool's error its stack trace may name the cause.
	traceLines = 80
)

// failures has the most specific first, since a timeout also follows from the others. The last fits any error.
var failures = []struct {
	signs []string
	cause string
}{
	{[]string{"GroupAuthorizationException", "Not authorized to access group", "Group authorization failed"}, "its user lacks the Describe ACL on the group; grant it, or use another user in --command-config"},
	{[]string{"TopicAuthorizationException", "Not authorized to access topics", "Topic authorization failed"}, "its user lacks the Describe ACL on the group's topics; grant it"},
	{[]string{"AuthorizationException"}, "its user lacks an ACL; grant Describe on the group and on its topics"},
	{[]string{"SslAuthenticationException", "SSLHandshakeException", "SSL handshake failed"}, "the TLS handshake failed; check the truststore, the keystore and the broker's name in --command-config"},
	{[]string{"AuthenticationException", "Authentication failed", "UnsupportedSaslMechanismException"}, "authentication failed; check the user, the password and sasl.mechanism in --command-config"},
	{[]string{"No resolvable bootstrap urls"}, "no name in --bootstrap-server could be resolved; check it, and the DNS of that machine"},
	{[]string{"CoordinatorNotAvailableException", "CoordinatorLoadInProgressException", "NotCoordinatorException"}, "the group's coordinator is down or still loading; check the brokers and __consumer_offsets, and run it again"},
	{[]string{"TimeoutException", "Timed out"}, "it timed out waiting for a broker; check its --bootstrap-server, the route to the advertised listeners and that --command-config has the listener's security.protocol, " +
		"or allow more time with --timeout 60000. If it can describe other groups, this one's coordinator may be down"},
	{[]string{failed}, "check its --bootstrap-server and --command-config, or allow more time with --timeout 60000. If it can describe other groups, this one's coordinator may be down"},
}

// A failure follows the tool's error and the stack trace below it. None of their text is kept.
type failure struct {
	// rank counts from the end of failures, so that zero is none.
	rank      int
	linesLeft int
}

func (f *failure) read(line string) {
	if strings.Contains(line, failed) {
		f.linesLeft = traceLines
	}
	if f.linesLeft == 0 {
		return
	}
	f.linesLeft--
	for i, known := range failures {
		if slices.ContainsFunc(known.signs, func(sign string) bool { return strings.Contains(line, sign) }) {
			f.rank = max(f.rank, len(failures)-i)
		}
	}
}

// Failure says why the tool could not describe a group, and what to do. It is blank if the tool printed no error.
func (r *Reader) Failure() string {
	if r.failure.rank == 0 {
		return ""
	}
	return failures[len(failures)-r.failure.rank].cause
}
