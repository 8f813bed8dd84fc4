// Package service reads a consumer's settings from the files of its service, and writes changes back as a diff.
// It joins the syntax of package configfile to the meanings of package clients.
package service

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kafkalag/internal/service/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

// A Source is a config file, parsed.
type Source struct {
	workspace.File
	parsed *configfile.File
}

// Open reads a file in the workspace.
func Open(roots workspace.Roots, name string) (*Source, error) {
	file, err := roots.Read(name)
	if err != nil {
		return nil, err
	}
	parsed, err := configfile.Parse(file.Path, file.Data)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", quote.Name(name), err)
	}
	return &Source{file, parsed}, nil
}

// Hints are what is known besides the files. A blank one is unknown.
type Hints struct {
	// Client is the one that the caller names, and LiveClient the one that the group's members look like.
	Client, LiveClient string
	Group              string
	Audience           ref.Audience
}

// A Service is one consumer's client and settings.
type Service struct {
	Client *clients.Client
	// Evidence says what decided the client. Assumed is true where nothing did.
	Version, Evidence string
	Assumed           bool
	// Doubtful is true where the client was assumed for a file that any client could have.
	Doubtful bool
	// Values holds the plain value of each setting that the file has, by its Java key. It is nil without a file or a consumer in it.
	Values map[string]string
	// Candidates lists the consumers in a file that has several, none of which was chosen.
	Candidates []string
	Warnings   []string

	to     ref.Audience
	source *Source
	// consumer is the chosen one of consumers, or nil. Those alike have the same group and settings, and get the same changes.
	consumer         *consumer
	consumers, alike []*consumer
}

// Load works out the client, and reads the settings if there is a source. It fails for a value that the client would refuse.
func Load(roots workspace.Roots, source *Source, hints Hints) (*Service, error) {
	s := &Service{source: source, to: hints.Audience}
	s.detect(roots, hints)
	if source == nil {
		return s, nil
	}
	s.findConsumers(roots)
	if s.choose(hints.Group); s.consumer == nil {
		return s, nil
	}
	if err := s.readValues(); err != nil {
		return nil, fmt.Errorf("%s: %w", quote.Name(source.Path), err)
	}
	s.noteIgnoredKeys()
	s.noteProfileFiles(roots)
	return s, nil
}

func (s *Service) warn(format string, args ...any) {
	if warning := s.to.Sprintf(format, args...); !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// Find gives the files in the workspace that configure a group. A search that ctx cuts short is an error, since it may have missed some.
func Find(ctx context.Context, roots workspace.Roots, hints Hints) ([]*Source, error) {
	var found []*Source
	mention := []byte(strings.TrimPrefix(hints.Group, "connect-")) // a connector's file holds only its name
	err := roots.Walk(ctx, configfile.Readable, func(file workspace.File) {
		if !bytes.Contains(file.Data, mention) {
			return
		}
		parsed, err := configfile.Parse(file.Path, file.Data)
		if err != nil {
			return
		}
		s := &Service{source: &Source{file, parsed}}
		s.detect(roots, hints)
		s.findConsumers(nil)
		if len(s.serving(hints.Group)) > 0 {
			found = append(found, s.source)
		}
	})
	return found, err
}

// serving lists a group's consumers. It goes by any mention of the group for a client that is given it apart from its settings.
func (s *Service) serving(group string) []*consumer {
	if file := s.source.parsed; file.Language != "" && !s.Client.Has(clients.GroupID) && strings.Contains(file.Text, `"`+group+`"`) {
		return s.consumers
	}
	return slices.DeleteFunc(slices.Clone(s.consumers), func(c *consumer) bool { return s.groupOf(c) != group })
}

// profileFile matches the files of Spring Boot and Quarkus. Its group is the profile.
var profileFile = lazy.Regexp(`^application(?:-(.+))?\.(?:properties|ya?ml)$`)

// siblings opens the files beside the source that hold either its profiles or its defaults.
func (s *Service) siblings(roots workspace.Roots, profiles bool) []*Source {
	own := profileFile().FindStringSubmatch(path.Base(s.source.Path))
	if roots == nil || own == nil || (own[1] == "") != profiles {
		return nil
	}
	var found []*Source
	for _, name := range s.source.Beside(path.Dir(s.source.Path)) {
		if other := profileFile().FindStringSubmatch(filepath.Base(name)); other != nil && (other[1] != "") == profiles {
			if source, err := Open(roots, name); err == nil {
				found = append(found, source)
			}
		}
	}
	return found
}

func (s *Service) noteProfileFiles(roots workspace.Roots) {
	for _, source := range s.siblings(roots, true) {
		if slices.ContainsFunc(s.scan(source, s.consumer.layout), (*consumer).hasSettings) {
			s.warn("%s overrides consumer settings. If that profile is deployed, give that file as %s.", quote.Name(source.Path), ref.ConfigPath)
		}
	}
}
