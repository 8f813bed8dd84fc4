package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/words"
)

// clusterName is what needs no quoting, in a sentence or a shell.
var clusterName = lazy.Regexp(`^[A-Za-z0-9][\w.-]{0,62}$`)

// ofOneCluster are the flags that make no sense beside --cluster, each with the key that takes its place in the file.
var ofOneCluster = [][2]string{
	{"bootstrap-server", "bootstrap.servers"}, {"command-config", "its settings"}, {"broker-map", "kafka-lag.broker-map"}, {"connect-url", "kafka-lag.connect-url"},
}

// namedClusters gives each cluster's file by its name. The saved clusters count only where no flag or variable names a cluster.
func (s *settings) namedClusters() (map[string]string, error) {
	files, err := s.typedClusters()
	if len(s.clusters) == 0 && !s.namesOneCluster() {
		files, _ = s.saved() // a call that needs a cluster says why there is none
	}
	for _, flag := range ofOneCluster {
		if len(files) > 0 && s.flags.Changed(flag[0]) {
			others := "--cluster"
			if len(s.clusters) == 0 {
				others = "the clusters in " + clustersFolder()
			}
			return nil, fmt.Errorf("--%s cannot be combined with %s; put %s in that cluster's file", flag[0], others, flag[1])
		}
	}
	return files, err
}

func (s *settings) namesOneCluster() bool {
	return slices.ContainsFunc([]string{"bootstrap-server", "command-config"}, func(flag string) bool {
		return s.flags.Changed(flag) || variableOf(flag) != ""
	})
}

// typedClusters are those of --cluster. A name alone chooses among the others, or else among the saved ones.
func (s *settings) typedClusters() (map[string]string, error) {
	files, chosen := map[string]string{}, map[string]string{}
	for _, value := range s.clusters {
		switch name, file, defines := strings.Cut(value, "="); {
		case !clusterName().MatchString(name) || defines && strings.TrimSpace(file) == "":
			return nil, errors.New("--cluster takes NAME=FILE, as in prod=prod.properties, with a name of letters, digits, dots, dashes and underscores")
		case !defines:
			chosen[name] = ""
		case files[name] != "" && files[name] != file:
			return nil, fmt.Errorf("--cluster gives two files for %s; give each cluster a name of its own", name)
		default:
			files[name] = file
		}
	}
	if len(chosen) == 0 {
		return files, nil
	}
	if len(files) == 0 {
		files, _ = s.saved()
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		switch chosen[name] = files[name]; {
		case len(files) == 0:
			return nil, fmt.Errorf("--cluster %s has no file; give it as --cluster NAME=FILE, with the cluster's client properties, "+
				"or save those as %s", name, filepath.Join(clustersFolder(), name+".properties"))
		case files[name] == "":
			return nil, fmt.Errorf("there is no cluster %s; choose %s", name, words.Either(slices.Sorted(maps.Keys(files))))
		}
	}
	return chosen, nil
}
