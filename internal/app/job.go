package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"time"

	"kafkalag/internal/app/offline"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// Deadline holds the longest watch that a job asks for, and ends before the 60 s at which some MCP clients give up.
const Deadline = 55 * time.Second

// Jobs is in the order of the help.
var Jobs = []Job{diagnoseGroup, listGroups, describeGroup, partitionLag, groupHistory, tuneConsumer, verifyFix, reviewConsumer, diagnoseOffline, planMonitoring}

// A Job declares a tool and its command. Their schemas, flags, help and reference all follow from it.
type Job struct {
	ref.Tool
	// Title is one line, and Description what anyone needs to choose the job. AgentAdvice follows it over MCP.
	Title, Description, AgentAdvice string
	// Operands is as in a usage line. The first, in lower case, is the argument that it stands for.
	Operands string
	// Examples follow the command's name.
	Examples []string
	function
}

// A function is a job's typed function, for a caller that has its arguments by name.
type function struct {
	Arguments []Argument
	// Result is the struct that the job's result points to.
	Result reflect.Type
	run    func(*App, Call, func(args any)) (Result, error)
}

func calls[A any, R Result](f func(*App, Call, A) (R, error)) function {
	return function{argumentsOf(reflect.TypeFor[A]()), reflect.TypeFor[R]().Elem(), func(a *App, c Call, fill func(any)) (Result, error) {
		var args A
		fill(&args)
		return f(a, c, args)
	}}
}

// Run checks the arguments, chooses the cluster, and calls the job's function. It allows Deadline beyond any watch that was asked for.
func (j Job) Run(a *App, c Call, given map[string]any) (result Result, err error) {
	defer survive(j.Name, &err)
	values, err := a.Offer(j).check(given)
	if err != nil {
		return nil, err
	}
	window, _ := values[ref.WindowSeconds].(float64)
	began := time.Now()
	ctx, cancel := context.WithTimeout(c.Context, Deadline+time.Duration(window)*time.Second)
	defer cancel()
	c.Context = ctx
	on, err := a.choose(c, j, values)
	if err != nil {
		return nil, err
	}
	result, err = j.run(on, c, func(args any) { j.fill(args, values) })
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && !errors.Is(err, offline.ErrTooSlow) {
		err = j.tooLate(on, values, words.Duration(time.Since(began).Round(time.Second)))
	}
	return on.sign(c.Audience, result, err)
}

// tooLate blames the cluster only in a job that waits for one. The others spend their time on files.
func (j Job) tooLate(on *App, values map[ref.Argument]any, took string) error {
	switch {
	case j.Tool == ref.DiagnoseOffline:
		return ref.Errorf("the input could not be analysed within %s; give the latest files, or choose one group in them with %s", took, ref.Group)
	case !on.hasCluster || values[ref.Group] == nil && j.Tool != ref.ListGroups:
		return fmt.Errorf("the workspace could not be read within %s; give fewer paths, or a smaller --workspace", took)
	case values[ref.WindowSeconds] == nil:
		return fmt.Errorf("the cluster did not answer within %s; check the brokers and the network", took)
	}
	return ref.Errorf("the cluster did not answer within %s; check the brokers and the network, or lower %s", took, ref.WindowSeconds)
}

// survive, deferred, turns a panic into an error: one bug must not end the server.
func survive(what string, err *error) {
	if cause := recover(); cause != nil {
		slog.Error("internal error", "in", what, "panic", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("internal error in %s; the log on stderr has the details", what)
	}
}
