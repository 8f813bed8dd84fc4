package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/source/connection"
	"kafkalag/internal/source/kafka"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// Each gives the Config of each cluster, in the order of their names. A named one takes from the rest only what several can share.
func (config Config) Each() []Config {
	if len(config.Clusters) == 0 {
		return []Config{config}
	}
	return list.Map(slices.Sorted(maps.Keys(config.Clusters)), func(name string) Config {
		one := config.withoutCluster()
		one.Cluster.Name, one.Cluster.CommandConfig = name, config.Clusters[name]
		return one
	})
}

func (config Config) withoutCluster() Config {
	config.Cluster = connection.Settings{Offline: config.Cluster.Offline, Proxy: config.Cluster.Proxy}
	config.Clusters, config.ConnectURL = nil, ""
	return config
}

func (a *App) name() string { return a.settings.Name }

func namesOf(clusters []*App) []string { return list.Map(clusters, (*App).name) }

// Offer shows a job with the argument cluster, which Run takes where there are names to choose from. An agent pays for no argument that it cannot use.
func (a *App) Offer(j Job) Job {
	if len(a.named) > 0 && j.Tool != ref.DiagnoseOffline {
		j.Arguments = append(slices.Clip(j.Arguments), Argument{Name: ref.Cluster, Type: String, Choices: namesOf(a.named), Help: "Kafka cluster."})
	}
	return j
}

// choose gives the App on which a job runs. That is a itself where no cluster is named, and where a job can do without one.
func (a *App) choose(c Call, j Job, values map[ref.Argument]any) (*App, error) {
	name, given := values[ref.Cluster].(string)
	group, _ := values[ref.Group].(string)
	switch {
	case len(a.named) == 0 || j.Tool == ref.DiagnoseOffline || a.settings.Offline:
		return a, nil
	case given:
		return a.named[slices.Index(namesOf(a.named), name)], nil
	case len(a.named) == 1:
		return a.named[0], nil
	case group != "":
		return a.onlyOneWith(c, group)
	case j.Tool == ref.ListGroups:
		return nil, ref.Errorf("there are %d clusters; %w", len(a.named), giveCluster(a.named))
	}
	return a, nil
}

func giveCluster(among []*App) error {
	return ref.Errorf("give %s: %s", ref.Cluster, words.Either(namesOf(among)))
}

// onlyOneWith guesses nothing: a cluster that did not answer may have a group of the same id, and be the one that is meant.
func (a *App) onlyOneWith(c Call, group string) (*App, error) {
	errs := make([]error, len(a.named))
	var asking errgroup.Group
	for i, one := range a.named {
		asking.Go(func() (err error) {
			defer survive("looking for the group", &err)
			errs[i] = one.lookFor(c, group)
			return nil
		})
	}
	if err := asking.Wait(); err != nil || errors.Is(c.Err(), context.Canceled) {
		return nil, cmp.Or(err, c.Err())
	}
	var having, silent []*App
	var answers, failures []string
	for i, one := range a.named {
		switch answer := c.Sprintf("\n%s: %v", one.name(), errs[i]); {
		case errs[i] == nil:
			having = append(having, one)
		case errors.Is(errs[i], kafka.ErrUnknownGroup):
			answers = append(answers, answer)
		default:
			silent, failures = append(silent, one), append(failures, answer)
		}
	}
	listed := func(some []*App) string { return words.Series(namesOf(some), len(some)) }
	switch id := quote.Name(group); {
	case silent == nil && len(having) == 1:
		return having[0], nil
	case silent == nil && having == nil:
		return nil, ref.Errorf("no cluster has the group %s; correct it or, for a new group, %w%s", id, giveCluster(a.named), strings.Join(answers, ""))
	case silent == nil:
		return nil, ref.Errorf("the group %s is on %d clusters; %w", id, len(having), giveCluster(having))
	case having == nil:
		return nil, ref.Errorf("the group %s was not found, but %s could not be asked; %w%s", id, listed(silent), giveCluster(a.named), strings.Join(failures, ""))
	default:
		return nil, ref.Errorf("the group %s is on %s, and may also be on %s, which could not be asked; %w%s",
			id, listed(having), listed(silent), giveCluster(slices.Concat(having, silent)), strings.Join(failures, ""))
	}
}

// lookFor is nil if the cluster has the group. Only its coordinator can say so.
func (a *App) lookFor(c Call, group string) error {
	o, err := a.cluster.Snapshot(c, group, kafka.Scope{})
	if err == nil && o.Group.CoordinatorError != "" {
		return fmt.Errorf("the group's coordinator is unavailable (%s)", o.Group.CoordinatorError)
	}
	return err
}

// sign names the cluster in a result or an error. A review that had several to choose from says that it read none.
func (a *App) sign(to ref.Audience, result Result, err error) (Result, error) {
	switch {
	case err != nil && a.name() != "":
		return nil, ref.Errorf("cluster %s: %w", a.name(), err)
	case err != nil:
		return nil, err
	}
	if review, is := result.(*Review); is && len(a.named) > 1 && !a.settings.Offline {
		review.Skipped = append(review.Skipped, observation.Gap{
			Part: observation.PartMembers, Reason: "The live groups were not read, since there are several clusters.",
			Remedy: to.Sprintf("Call again and %v.", giveCluster(a.named)),
		})
	}
	result.subject().Cluster = a.name()
	return result, nil
}
