package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kafkalag/internal/text/quote"
)

// configVariable takes the place of kafka-lag's folder under the user's config folder.
const configVariable = "KAFKA_LAG_CONFIG_DIR"

// clustersFolder is blank for a user who has no config folder.
func clustersFolder() string {
	if chosen := os.Getenv(configVariable); chosen != "" {
		return filepath.Join(chosen, "clusters")
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(config, "kafka-lag", "clusters")
}

// savedClusters gives each NAME.properties in a folder by its name. Where it gives none, its error says what to do.
// One bad name withholds them all, since a call would otherwise go to a cluster that only seems to be the only one.
func savedClusters(folder string) (map[string]string, error) {
	const otherWays = "start kafka-lag with --bootstrap-server HOST:PORT, or set KAFKA_BOOTSTRAP_SERVERS"
	if folder == "" {
		return nil, errors.New(otherWays)
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s, since the folder of clusters cannot be read: %w", otherWays, err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		name, isProperties := strings.CutSuffix(entry.Name(), ".properties")
		switch {
		case !isProperties || entry.IsDir() || strings.HasPrefix(entry.Name(), "."): // editors and macOS leave hidden files
		case !clusterName().MatchString(name):
			return nil, fmt.Errorf("rename %s in %s, since a cluster's name has only letters, digits, dots, dashes and underscores",
				quote.Name(entry.Name()), folder)
		default:
			files[name] = filepath.Join(folder, entry.Name())
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s; or save client properties with bootstrap.servers=HOST:PORT as %s, and start kafka-lag or its agent again",
			otherWays, filepath.Join(folder, "NAME.properties"))
	}
	return files, nil
}
