package render

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// Unknown stands in place of a number that is.
const Unknown = "unknown"

// Number groups the thousands.
func Number(n *int64) string {
	if n == nil {
		return Unknown
	}
	return humanize.Comma(*n)
}

// Short keeps three digits, for a chart: "54.3k".
func Short(n int64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(float64(n), 'g', 3, 64), 64)
	value, prefix := humanize.ComputeSI(rounded)
	return humanize.Ftoa(value) + prefix
}

// Seconds says a time as a person would. It caps one that is past what a Duration holds.
func Seconds[N int64 | float64](seconds N) string {
	const century = 100 * 365 * 24 * 3600
	return words.Duration(time.Duration(min(float64(seconds), century) * float64(time.Second)))
}

// Printable spells out control and invisible characters, as quote.Text does, but cuts nothing.
func Printable(s string) string {
	return SpellOut(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// SpellOut replaces the characters that are unwanted by their escapes.
func SpellOut(s string, unwanted func(rune) bool) string {
	var b strings.Builder
	for _, r := range s {
		if unwanted(r) {
			b.WriteString(quote.Text(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// phrases turns what the tools tell an agent into what a person can type or see.
var phrases = map[string]string{
	"list_groups":      "`kafka-lag groups`",
	"describe_group":   "`kafka-lag describe`",
	"partition_lag":    "`kafka-lag lag`",
	"group_history":    "`kafka-lag history`",
	"diagnose_group":   "`kafka-lag diagnose`",
	"tune_consumer":    "`kafka-lag tune`",
	"verify_fix":       "`kafka-lag verify`",
	"diagnose_offline": "`kafka-lag offline`",
	"plan_monitoring":  "`kafka-lag monitoring`",

	"window_seconds":            "--window-seconds",
	"since_minutes":             "--since-minutes",
	"log_paths":                 "--log-paths",
	"config_path":               "--config-path",
	"processing_ms_per_record":  "--processing-ms-per-record",
	"target_records_per_second": "--target-records-per-second",
	"commits_in_code":           "--commits-in-code",
	"config_path or group":      "--config-path or a group",
	"pass client":               "pass --client",
	"The client argument":       "Given by --client",
	"with filter":               "with --filter",
	"raise limit":               "raise --limit",
	"with topic":                "with --topic",
	"with group":                "with --group",
	"give text or paths":        "give files, or on standard input",
	"use the kind":              "use --kind",
	"offset=":                   "--offset=",
	"start the server with":     "give",

	"call again":    "run this again",
	"in one call":   "in one run",
	"in a call of":  "in a run of",
	"a second call": "a second run",

	"skipped says":          `"Not checked" says`,
	"marked by_hand":        `marked "by hand"`,
	"listed in candidates":  `listed under "Candidates"`,
	"review add_partitions": `review "More partitions"`,
}

// agentWords matches a name in quotes, or else a phrase with what clings to it, as "-0" does to a topic named like a tool.
var agentWords = sync.OnceValue(func() *regexp.Regexp {
	var choices []string
	for _, phrase := range slices.Backward(slices.Sorted(maps.Keys(phrases))) { // of two that begin alike, the longer comes first
		choices = append(choices, regexp.QuoteMeta(phrase))
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?i)(\bcall )?([\w./-]*?)(` + strings.Join(choices, "|") + `)((?:[./-]?\w)*)`)
})

// Prose makes a tool's sentence fit for a person. It names commands and flags in place of tools and
// arguments, leaves other people's names as they are, and is Printable.
func Prose(sentence string) string {
	return Printable(agentWords().ReplaceAllStringFunc(sentence, func(match string) string {
		parts := agentWords().FindStringSubmatch(match)
		verb, before, phrase, after := parts[1], parts[2], parts[3], parts[4]
		if phrase == "" || before != "" || after != "" && !strings.HasSuffix(phrase, "=") {
			return match
		}
		reworded, listed := phrases[phrase]
		if !listed { // it may open a sentence
			if reworded, listed = phrases[strings.ToLower(phrase[:1])+phrase[1:]]; !listed {
				return match
			}
			reworded = strings.ToUpper(reworded[:1]) + reworded[1:]
		}
		return strings.NewReplacer("Call", "Run", "call", "run").Replace(verb) + reworded + after
	}))
}
