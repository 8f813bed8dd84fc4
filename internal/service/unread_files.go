package service

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
)

// IgnoreUnread is the comment that marks a file as not meant to parse.
const IgnoreUnread = "kafka-lag:ignore unread-file"

// An UnreadFile is a file or a folder that could not be opened or parsed.
type UnreadFile struct {
	workspace.File
	Reason string
	// MayConfigure is true where it may hold a consumer's settings.
	MayConfigure bool
}

// These are matched with text in lower case.
var (
	// consumerKey is in no other program's settings.
	consumerKey = lazy.Regexp(`max.?poll|auto.?offset.?reset|enable.?auto.?commit|group\.(instance\.)?id\b|(key|value).deserializer|` +
		`(session.timeout|heartbeat.interval)\.ms|kafkalistener|connector\.class|mp\.messaging\.incoming|-in-\d\b`)
	// commonKey is a consumer's only in a file that also has a wordOfKafka.
	commonKey   = lazy.Regexp(`group.?id|application.id|\b(consumers?|listener|incoming)["']?\s*[:.={\]]|(\b|_|consumer)group["']?\s*[:=]`)
	wordOfKafka = lazy.Regexp(`kafka|bootstrap.?server|brokers`)
	// consumerFileName is all that tells of settings that come after the first megabyte.
	consumerFileName = lazy.Regexp(`^(application|.*consumer).*\.(properties|ya?ml|conf|toml)$`)
)

func hasConsumerSettings(file workspace.File) bool {
	text := folded(file.Data)
	return consumerKey().Match(text) || wordOfKafka().Match(text) && commonKey().Match(text)
}

// noteUnread passes over a template, which is not meant to parse. Braces alone do not excuse a file with a consumer's settings.
func (r *Repository) noteUnread(file workspace.File, err error) {
	mayConfigure := mayConfigure(file) && hasConsumerSettings(file)
	isTemplate := holding("{{")(file) && (strings.Contains("/"+file.Path, "/templates/") || len(r.members) > 0 && len(r.readersOf(file)) > 0 ||
		!mayConfigure && !isApplicationFile(file))
	switch {
	case isTemplate, holding(IgnoreUnread)(file):
		return
	case errors.Is(err, workspace.ErrTooLarge):
		mayConfigure = mayConfigure || consumerFileName().MatchString(strings.ToLower(path.Base(file.Path)))
		file.Data = nil // a workspace may have many
	case errors.Is(err, fs.ErrNotExist): // it was deleted during the search
	case len(file.Data) == 0: // nothing shows what it holds
		mayConfigure = true
	}
	r.unread[file.Abs()] = UnreadFile{file, err.Error(), mayConfigure}
}

// Unread gives the files that could not be read so far, below any of these absolute paths.
// One that may configure a consumer is also given for any path in that consumer's module.
func (r *Repository) Unread(paths []string) (unread []UnreadFile) {
	if len(r.unread) == 0 {
		return nil
	}
	modules := slices.Sorted(maps.Keys(r.members))
	for _, abs := range slices.Sorted(maps.Keys(r.unread)) {
		file := r.unread[abs]
		module := r.moduleOf(file.File)
		if i := slices.IndexFunc(modules, func(module string) bool {
			return r.startsModule(file.File, module) && slices.ContainsFunc(r.members[module], hasConsumerSettings)
		}); i >= 0 {
			module, file.MayConfigure = modules[i], true
		}
		if slices.ContainsFunc(paths, func(asked string) bool {
			return workspace.Within(asked, abs) || file.MayConfigure && r.moduleAt(file.Root, asked) == module
		}) {
			unread = append(unread, file)
		}
	}
	return unread
}

// startsModule is true of a module's application files and deployments. Broken, they hide settings even if they name none.
func (r *Repository) startsModule(file workspace.File, module string) bool {
	isInside := r.moduleOf(file) == module
	isDeployment := holding("replicas:", "replicaCount:")(file)
	return isInside && isApplicationFile(file) || isDeployment && (isInside || holding(filepath.Base(module))(file))
}

// moduleAt is the module of a file, or of the files in a folder.
func (r *Repository) moduleAt(root, abs string) string {
	name, _ := filepath.Rel(root, abs) // both are absolute
	if info, err := os.Stat(abs); err == nil && info.IsDir() {
		name = filepath.Join(name, "file")
	}
	return r.moduleOf(workspace.File{Root: root, Path: filepath.ToSlash(name)})
}
