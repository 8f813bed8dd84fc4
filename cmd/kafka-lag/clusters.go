package main

import (
	"errors"
	"fmt"
	"maps"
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

// namedClusters gives each cluster's file by its name. A name alone chooses among the others, so that a shell's alias can list them all.
func (s *settings) namedClusters() (map[string]string, error) {
	if len(s.clusters) == 0 {
		return nil, nil
	}
	for _, flag := range ofOneCluster {
		if s.flags.Changed(flag[0]) {
			return nil, fmt.Errorf("--%s cannot be combined with --cluster; put %s in that cluster's file", flag[0], flag[1])
		}
	}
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
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		switch chosen[name] = files[name]; {
		case len(files) == 0:
			return nil, fmt.Errorf("--cluster %s has no file; give it as --cluster NAME=FILE, with the cluster's client properties", name)
		case files[name] == "":
			return nil, fmt.Errorf("there is no cluster %s; choose %s", name, words.Either(slices.Sorted(maps.Keys(files))))
		}
	}
	return chosen, nil
}
