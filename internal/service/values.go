package service

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/text/lazy"
)

// A value is what an entry says once its placeholders are looked through.
type value struct {
	// text is the value, or the default of its placeholder, which stands between head and tail.
	head, text, tail string
	// variable is the one that may override it, or that decides it if it is not known.
	variable string
	known    bool
}

var (
	// withDefault is ${NAME:default} of Spring and Quarkus, or ${NAME:-default} of the shell and Compose.
	withDefault = lazy.Regexp(`^(\$\{([\w.-]+):-?|\$\{(\w+)-)(.*)\}$`)
	// reference is any other way to take a value from elsewhere, Kafka's config providers and templates included.
	reference = lazy.Regexp(`\$\{(?:env:)?([\w.-]+)[:}]|\$\(?(\w+)|\{\{|#\{|^@[\w.-]+@$`)
	// notDefault follows the colon in ${env:NAME}, ${file:path:key} and ${NAME:?message}.
	notDefault = lazy.Regexp(`^\$\{(env:[A-Za-z_]|[\w.-]+:[?+/]|[\w.-]+:[^${}]*:)|^\$\{\w+(-[a-z]\w*)+\}$`)
)

func parseValue(text string) value {
	if match := withDefault().FindStringSubmatch(text); match != nil && !notDefault().MatchString(text) {
		v := parseValue(match[4])
		v.head, v.tail, v.variable = match[1]+v.head, v.tail+"}", cmp.Or(match[2], match[3])
		v.known = v.known && v.text != "" && !strings.Contains(v.text, "}")
		return v
	}
	if match := reference().FindStringSubmatch(text); match != nil {
		// Answers name the variable. After other text, it may be the end of a password in a comment.
		if ahead, _, _ := strings.Cut(text, match[0]); ahead != "" && !instanceID().MatchString(ahead) {
			return value{}
		}
		return value{variable: cmp.Or(match[1], match[2])}
	}
	return value{text: text, known: true}
}

// Quotable is a setting's value if an answer may show it, and otherwise blank. In a properties file, a comment after a value is part of it.
func Quotable(key, text string) string {
	if configfile.Harmless(key, text) {
		return text
	}
	return ""
}

// frameworkKeys are read as the files have them, besides the client's own settings.
var frameworkKeys = []string{
	clients.Threads, clients.AckMode, clients.CommitStrategy, clients.Topics, clients.TopicsRegex,
	clients.Tolerance, clients.DeadLetterTopic, clients.DeadLetterReplicas, clients.DeadLetterHeaders,
}

// readValues leaves Values nil if the client would refuse a number.
func (s *Service) readValues() {
	values, refused := map[string]string{}, false
	if group := s.groupOf(s.consumer); group != "" {
		values[clients.GroupID] = group
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(s.Client.Settings)), slices.Sorted(maps.Keys(s.Client.Refuses)), frameworkKeys) {
		all := s.consumer.all(key)
		if len(all) == 0 || key == clients.GroupID {
			continue
		}
		found := s.follow(all[0])
		v := parseValue(found.Value)
		// A variable's default does not make an instance id a fixed one.
		if found.Unknown || !v.known || s.Client.Refuses[key] != "" || key == clients.InstanceID && v.variable != "" {
			values[key] = clients.Unknown
			continue
		}
		var err error
		if values[key], err = s.plain(found, v.text); err != nil && s.passesOn(found.in) {
			at := found.in.source.at(found.Line)
			s.Invalid, refused = append(s.Invalid, Remark{at, fmt.Sprintf("%s on line %d %v", s.Client.Name(key), at.Line, err)}), true
		} else if err != nil {
			values[key] = clients.Unknown // the service's own code gives it its unit
		}
		if since := s.consumer.layout.Own[key].Since; found.name.own && since != "" && s.Version == "" {
			s.warn("%s needs Spring Boot %s or later, and no build file shows the version. Earlier versions ignore it, and need %s.",
				found.name.text, since, s.consumer.layout.New+key)
		}
	}
	if s.readSize(values); !refused {
		s.Values = values
	}
}

// readSize adds the instances, and says whether threads and an id for each pod can be set.
func (s *Service) readSize(values map[string]string) {
	for _, key := range []string{clients.Replicas, clients.MinReplicas, clients.MaxReplicas} {
		if v := s.sizeOf(key); v != nil && s.workload.Unread != "" {
			values[key] = clients.Unknown
		} else if v != nil {
			values[key] = count(v.Text)
		}
	}
	if threads, set := values[clients.Threads]; set {
		if values[clients.Threads] = count(threads); s.consumer.all(clients.Threads)[0].name.text == clients.OlderConcurrency && threads != "1" {
			values[clients.Threads] = clients.Unknown
		}
	} else if layout := s.homeFor(s.consumer, clients.Threads).layout; layout.Extra[clients.Threads] != nil && !layout.ThreadsIfSet &&
		(!s.ownContainer || len(s.listening) > 0) {
		values[clients.Threads] = ""
	}
	if len(s.listening) > 1 {
		values[clients.Threads] = clients.Unknown // each has threads of its own
	}
	if id := s.consumer.all(clients.InstanceID); len(id) > 0 && s.workload != nil {
		if name := s.hostName(id[0], values[clients.InstanceID]); name != "" {
			values[clients.HostName] = name
		}
	}
}

// sizeOf is nil for a key that is none of the workload's numbers of instances.
func (s *Service) sizeOf(key string) *deploy.Value {
	if s.workload == nil || s.Client.ThreadsAreTotal {
		return nil
	}
	size := s.workload.Size()
	return map[string]*deploy.Value{clients.Replicas: size.Replicas, clients.MinReplicas: size.Min, clients.MaxReplicas: size.Max}[key]
}

// StopsAtPartitions is true under an autoscaler that starts no more instances than there are partitions.
func (s *Service) StopsAtPartitions() bool {
	return s.workload != nil && s.workload.Size().StopsAtPartitions
}

func count(text string) string {
	if n, err := strconv.Atoi(text); err != nil || n < 0 {
		return clients.Unknown
	}
	return text
}

// hostVariable reads HOSTNAME, which every container has, in the languages that need no import for it.
var hostVariable = map[string]string{
	"java": `System.getenv("HOSTNAME")`, "kotlin": `System.getenv("HOSTNAME")`, "scala": `System.getenv("HOSTNAME")`,
	"c#": `System.Environment.MachineName`, "javascript": "process.env.HOSTNAME", "ruby": `ENV.fetch("HOSTNAME")`,
}

var instanceID = lazy.Regexp(`^[\w.-]+$`)

// hostName is a value that differs from pod to pod, for the place that sets an instance id. It is blank where there is none.
func (s *Service) hostName(id setting, fixed string) string {
	switch section := id.in.entries(); {
	case section.Style == configfile.Code && !section.Listener:
		return hostVariable[id.in.source.parsed.Language]
	case s.Client.Expands && section.Style != configfile.Environment && instanceID().MatchString(fixed):
		return fixed + "-${HOSTNAME}"
	}
	return ""
}

// plain turns a value from the client's spelling into that of package clients. Its error never quotes it.
func (s *Service) plain(found setting, text string) (string, error) {
	key := found.name.key
	switch {
	case key == clients.Strategy:
		return s.assignors(found, text), nil
	case key == clients.InstanceID, namesTopics(key), key == clients.DeadLetterTopic, key == clients.Threads:
		return text, nil
	case s.Client.Settings[key].Default != 0:
		return s.number(found, text)
	}
	for plain, word := range s.Client.Settings[key].Words {
		if text == word {
			return plain, nil
		}
	}
	return strings.ToLower(text[strings.LastIndex(text, ".")+1:]), nil // .NET's AutoOffsetReset.Latest
}

func (s *Service) number(found setting, text string) (string, error) {
	key := found.name.key
	if key == clients.MaxPollRecords && text == "-1" && s.Client.Name(key) != key {
		return text, nil // Confluent's JavaScript client: no limit
	}
	n, err := strconv.ParseInt(text, 10, 64)
	takesUnits := clients.IsTime(key) && (found.name.own || s.Client.GoDurations)
	form := "with no unit, separator, quotes or comment after it"
	if takesUnits {
		form = "of milliseconds, or a duration such as 45s"
		if err != nil {
			n, err = parseMillis(text)
		} else if found.in.entries().Style == configfile.Code && s.Client.GoDurations {
			return "", fmt.Errorf("is a bare number, which Go reads as nanoseconds; multiply it by time.Millisecond")
		}
	}
	least, most := int64(1), int64(cmp.Or(s.Client.Settings[key].Most, math.MaxInt32))
	if key == clients.FetchBytes || key == clients.PartitionBytes {
		least = 0
	}
	if err != nil || n < least || n > most {
		return "", fmt.Errorf("must be a whole number from %d to %d, %s; the %s client would not start", least, most, form, s.Client.ID)
	}
	return strconv.FormatInt(n, 10), nil
}

// parseMillis reads 45s, 10m and the like, and ISO 8601's PT5M.
func parseMillis(text string) (int64, error) {
	text = strings.TrimPrefix(strings.ToLower(text), "pt")
	if days, inDays := strings.CutSuffix(strings.TrimPrefix(text, "p"), "d"); inDays {
		d, err := time.ParseDuration(days + "h")
		return 24 * d.Milliseconds(), err
	}
	d, err := time.ParseDuration(text)
	return d.Milliseconds(), err
}

var (
	assignorWord = lazy.Regexp(`[\w.$-]+`)
	// ownAssignor matches, folded, the ways in which the libraries and their imports name their own.
	ownAssignor = lazy.Regexp(`^(?:orgapachekafkaclientsconsumer|kgo|sarama(?:new)?balancestrategy|partitionassign(?:ers|mentstrategy))?` +
		`(range|roundrobin|sticky|cooperativesticky)(?:(?:partition)?assignor|balancer)?(?:class\w*)?$`)
	// listSyntax is what holds them together in code.
	listSyntax = lazy.Regexp(`^(listof|arraysaslist|collectionssingletonlist|saramabalancestrategy|class\w*)$`)
)

func (s *Service) assignors(found setting, text string) string {
	var names []string
	for _, word := range assignorWord().FindAllString(text, -1) {
		own := ownAssignor().FindStringSubmatch(configfile.Fold(word))
		switch {
		case own != nil:
			name := strings.Replace(own[1], "cooperative", "cooperative-", 1)
			spelled := s.Client.Assignors.Names[name]
			if spelled == "" {
				name = clients.Custom
			}
			if isDotNet(found) && spelled != "" {
				spelled = word // .NET binds the name of its enum, in any case
				if strings.Contains(word, "-") {
					spelled = ""
				}
			}
			if names = append(names, name); !found.Expression && s.Client.Assignors.List == "" && word != spelled && s.passesOn(found.in) {
				at, valid := found.in.source.at(found.Line), slices.Sorted(maps.Values(s.Client.Assignors.Names))
				if isDotNet(found) {
					valid = list.Map(valid, dotNetName)
				}
				message := fmt.Sprintf("Line %d has an assignor name that the %s client refuses at start-up. Valid names are %s.",
					at.Line, s.Client.ID, strings.Join(valid, ", "))
				s.warn("%s", message)
				s.Invalid = append(s.Invalid, Remark{at, message})
			}
		case !listSyntax().MatchString(configfile.Fold(word)):
			names = append(names, clients.Custom)
		}
	}
	return strings.Join(names, ",")
}

// isDotNet is true for a property of .NET's ConsumerConfig, whose assignor is an enum.
func isDotNet(found setting) bool { return strings.HasSuffix(found.Key, "PartitionAssignmentStrategy") }

func dotNetName(assignor string) string {
	return inStyleOf("Aa", strings.Replace(assignor, "roundrobin", "round-robin", 1))
}
