// Package ref lets a sentence name a tool or an argument as its reader would type it:
// tune_consumer and config_path for an agent, `kafka-lag tune` and --config-path for a person.
package ref

import (
	"fmt"
	"strings"
)

// A Tool is one job, by its name over MCP and its command.
type Tool struct{ Name, Command string }

// The tools.
var (
	DiagnoseGroup   = Tool{"diagnose_group", "diagnose"}
	ListGroups      = Tool{"list_groups", "groups"}
	DescribeGroup   = Tool{"describe_group", "describe"}
	PartitionLag    = Tool{"partition_lag", "lag"}
	GroupHistory    = Tool{"group_history", "history"}
	TuneConsumer    = Tool{"tune_consumer", "tune"}
	ReviewConsumer  = Tool{"review_consumer", "review"}
	VerifyFix       = Tool{"verify_fix", "verify"}
	DiagnoseOffline = Tool{"diagnose_offline", "offline"}
	PlanMonitoring  = Tool{"plan_monitoring", "monitoring"}
)

// An Argument is one of a tool's, spelled as over MCP.
type Argument string

// The arguments that sentences name.
const (
	At            Argument = "at"
	Client        Argument = "client"
	Cluster       Argument = "cluster"
	CommitsInCode Argument = "commits_in_code"
	ConfigPath    Argument = "config_path"
	Environment   Argument = "environment"
	Filter        Argument = "filter"
	Group         Argument = "group"
	Kind          Argument = "kind"
	Limit         Argument = "limit"
	LogPaths      Argument = "log_paths"
	MsPerRecord   Argument = "processing_ms_per_record"
	DrainWithin   Argument = "drain_within_seconds"
	Offset        Argument = "offset"
	Topic         Argument = "topic"
	WindowSeconds Argument = "window_seconds"
)

// Flag is the argument's name on the command line, without the dashes before it.
func (a Argument) Flag() string { return strings.ReplaceAll(string(a), "_", "-") }

// String is for an agent.
func (t Tool) String() string { return t.Name }

// An Audience is whom a sentence is for.
type Audience int

// The audiences.
const (
	Agent Audience = iota
	Person
)

// Sprintf is fmt.Sprintf with each Tool, Argument and error of Errorf spelled for the audience.
func (to Audience) Sprintf(format string, args ...any) string {
	if to == Agent {
		return fmt.Sprintf(format, args...)
	}
	return fmt.Sprintf(format, forPerson(args)...)
}

func forPerson(args []any) []any {
	spelled := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Tool:
			spelled[i] = "`kafka-lag " + arg.Command + "`"
		case Argument:
			spelled[i] = "--" + arg.Flag()
		case *failure:
			spelled[i] = arg.forPerson
		default:
			spelled[i] = arg
		}
	}
	return spelled
}

// A failure is an error in both spellings, since whoever raises it need not know who will read it.
type failure struct {
	error
	forPerson error
}

func (f *failure) Unwrap() error { return f.error }

// Errorf is fmt.Errorf for a message that names a Tool or an Argument. Error spells it for an agent, and
// Person.Sprintf for a person, unless it was wrapped by anything but Errorf.
func Errorf(format string, args ...any) error {
	return &failure{fmt.Errorf(format, args...), fmt.Errorf(format, forPerson(args)...)}
}
