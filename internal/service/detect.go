package service

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
	"kafkalag/internal/text/words"
)

// A dependency is a client that a manifest lists.
type dependency struct {
	client                               *clients.Client
	manifest, name, version, versionFrom string
}

// detect trusts the file over the manifest, since a service can have several clients, and both over the live group, whose client ids can be set.
func (s *Service) detect() {
	hints, listed := s.hints, s.dependencies()
	s.listsOthers = len(listed) == 0 && s.source != nil && s.Module() != ""
	s.lacksBinder = s.listsOthers && !strings.Contains(s.source.parsed.Text, "kafka") ||
		len(listed) > 0 && listed[0].client.PollsWithinBatch && (s.source != nil && len(s.repo.code(s.source, "KStream<")) > 0 ||
			!slices.ContainsFunc(listed, func(d dependency) bool { return d.client.BuildsFactories && strings.Contains(d.name, "stream") }))
	live := clients.Named(hints.LiveClient)
	if s.Client, s.Evidence = clients.Named(hints.Client), s.hints.Audience.Sprintf("Given by the %s argument.", ref.Client); s.Client == nil {
		if s.Client, s.Evidence = s.fromFile(hints.Group); s.Client != nil && s.isBypassed() {
			s.Client, s.Evidence = clients.Named("java"), "The module's code builds a KafkaConsumer, and has none of the framework's listeners."
		}
	}
	if s.Client == nil {
		s.Client, s.Evidence = s.fromManifest(listed, live)
	}
	if s.Client == nil && live != nil && s.fits(live) {
		s.Client, s.Evidence = live, "Detected from the live members' client ids and subscriptions."
	}
	if s.Client == nil {
		s.assume()
	}
	if s.Client.ID == "java" && hints.Client == "" && s.onlyShares() {
		s.Client, s.Assumed, s.Evidence = clients.Share, false, "Every poll loop of the module is a KafkaShareConsumer's."
	}
	listed = append(s.images(), listed...)
	if i := slices.IndexFunc(listed, func(d dependency) bool { return d.client == s.Client }); i >= 0 && listed[i].version != "" {
		s.Version = listed[i].version
		s.Evidence += fmt.Sprintf(" The version, %s, is from %s.", s.Version, quote.Name(listed[i].versionFrom))
	} else {
		s.unversioned = i >= 0 || s.source != nil && s.Module() != "" && s.Client.Signs.Image == nil
	}
	s.Client = s.Client.At(s.Version)
	if live != nil && library(live) != library(s.Client) {
		s.warn("The live members look like %s, not %s. If they are, these settings do not apply to them: pass %s, or another file.", live.ID, s.Client.ID, ref.Client)
	}
}

// isBypassed is true for a framework's file in a module whose only consumer is one of its own making.
func (s *Service) isBypassed() bool {
	if layouts := s.Client.Layouts; len(layouts) == 0 || layouts[0].Shared == nil || s.source.parsed.Language != "" {
		return false
	}
	plain := &Service{repo: s.repo, Client: clients.Named("java")}
	return len(plain.consumersIn(s.repo.code(s.source, "KafkaConsumer"))) > 0 &&
		!slices.ContainsFunc(s.repo.loopsOf(s.module()), func(l Loop) bool { return l.Client == s.Client })
}

// onlyShares tells a share consumer's config file, whose keys and manifest are those of any Java consumer.
func (s *Service) onlyShares() bool {
	if s.source == nil {
		return false
	}
	loops := s.repo.loopsOf(s.module())
	return len(loops) > 0 && !list.Any(loops, func(l Loop) bool { return l.Client != clients.Share })
}

// fits reports whether a client can be used from the language that the source is in.
func (s *Service) fits(c *clients.Client) bool {
	return s.source == nil || s.source.parsed.Language == "" || slices.Contains(c.Signs.Languages, s.source.parsed.Language)
}

// A sign is something in a file that points to one client.
type sign struct {
	client   *clients.Client
	evidence string
	// container is the environment in which it stands. It is nil for a sign that speaks for the whole file.
	container *configfile.Section
}

// fromFile allows for a file with several services in it: a sign counts only if it belongs to the group's consumer, where there is one.
func (s *Service) fromFile(group string) (*clients.Client, string) {
	signs := s.signs()
	if len(signs) == 0 {
		return nil, ""
	}
	if group == "" {
		return signs[0].client, signs[0].evidence
	}
	serving := map[*clients.Client][]*consumer{}
	for _, sign := range signs {
		if _, tried := serving[sign.client]; !tried {
			serving[sign.client] = s.as(sign.client).serving(group)
		}
		for _, c := range serving[sign.client] {
			if sign.container == nil || slices.ContainsFunc(c.layers, func(layer *consumer) bool { return layer.entries() == sign.container }) {
				return sign.client, sign.evidence
			}
		}
	}
	if signs[0].container != nil && len(s.as(clients.Named("java")).serving(group)) > 0 {
		return nil, ""
	}
	return signs[0].client, signs[0].evidence
}

// as reads the source as if it were another client's.
func (s *Service) as(client *clients.Client) *Service {
	trial := &Service{source: s.source, Client: client}
	trial.findConsumers()
	return trial
}

// signs lists the first that each section shows of each client.
func (s *Service) signs() []sign {
	if s.source == nil {
		return nil
	}
	if s.source.signs == nil {
		s.source.signs = append([]sign{}, s.findSigns()...)
	}
	return s.source.signs
}

func (s *Service) findSigns() (signs []sign) {
	file := s.source.parsed
	for _, c := range slices.DeleteFunc(slices.Clone(clients.All), func(c *clients.Client) bool { return !s.fits(c) }) {
		if file.Language != "" && matches(c.Signs.Imports, file.Text) {
			signs = append(signs, sign{client: c, evidence: "The file imports it."})
		}
		for _, section := range file.Sections {
			i := slices.IndexFunc(section.Entries, func(e *configfile.Entry) bool {
				if stem, isID := strings.CutSuffix(e.Key, "application.id"); isID && section.Last(stem+clients.GroupID) != nil {
					return false // Kafka Streams takes no group id
				}
				return matches(c.Signs.Keys, dotted(e.Key)) || matches(c.Signs.OwnKeys, e.Key) && file.Language == "" || strings.HasSuffix(dotted(e.Key), clients.Strategy) && matches(c.Signs.Assignors, e.Value)
			})
			if i < 0 || section.Listener {
				continue
			}
			found := sign{client: c, evidence: fmt.Sprintf("Line %d of the file has a key that only this client reads.", section.Entries[i].Line)}
			if section.Style == configfile.Environment {
				found.container = section
			}
			signs = append(signs, found)
		}
	}
	return signs
}

// dependencies are those of the nearest folder, from the file's upwards, whose manifests list a client. A parent's may give the version.
func (s *Service) dependencies() (found []dependency) {
	var file workspace.File
	switch {
	case s.source != nil:
		file = s.source.File
	case len(s.repo.roots) == 1:
		file.Root, _ = s.repo.roots.Resolve(".")
	default:
		return nil
	}
	var above []workspace.File
	for dir := path.Dir(file.Path); ; dir = path.Dir(dir) {
		here := s.repo.manifests[filepath.Join(file.Root, dir)]
		if above = append(above, here...); len(found) == 0 {
			for _, manifest := range here {
				found = append(found, s.clientsIn(manifest)...)
			}
		}
		if dir == "." {
			break
		}
	}
	for i, d := range found {
		names := d.client.Signs.Versions
		if names == nil {
			names = []string{d.name}
		}
		for _, manifest := range above {
			for _, name := range names {
				if version := s.repo.dependenciesIn(manifest)[name]; found[i].version == "" && version != "" {
					found[i].version, found[i].versionFrom = version, manifest.Path
				}
			}
		}
	}
	return found
}

// images are those in the workspace that run the client, the oldest first.
func (s *Service) images() (found []dependency) {
	signs := s.Client.Signs
	if signs.Image == nil {
		return nil
	}
	for _, file := range slices.Concat(list.Filter(s.repo.others, holding("kind:", "services:", "replicaCount:")), s.repo.dockerfiles) {
		for _, tag := range signs.Image().FindAllStringSubmatch(string(file.Data), -1) {
			major, _ := strconv.Atoi(tag[1])
			minor, _ := strconv.Atoi(tag[2])
			if signs.FromImage != nil {
				major, minor = signs.FromImage(major, minor)
			}
			found = append(found, dependency{client: s.Client, version: fmt.Sprintf("%d.%d", major, minor), versionFrom: file.Path})
		}
	}
	slices.SortStableFunc(found, func(a, b dependency) int { return semver.Compare("v"+a.version, "v"+b.version) })
	return found
}

func (s *Service) clientsIn(file workspace.File) (found []dependency) {
	listed := s.repo.dependenciesIn(file)
	for _, c := range clients.All {
		if i := slices.IndexFunc(c.Signs.Dependencies, func(name string) bool { _, has := listed[name]; return has }); i >= 0 && s.fits(c) {
			found = append(found, dependency{client: c, manifest: file.Path, name: c.Signs.Dependencies[i]})
		}
	}
	return found
}

// fromManifest lets the live group choose among several. One that contradicts a single client wins only as a warning.
func (s *Service) fromManifest(listed []dependency, live *clients.Client) (*clients.Client, string) {
	if len(listed) == 0 {
		return nil, ""
	}
	used := listed
	if s.source != nil && len(listed) > 1 {
		loops := s.repo.loopsOf(s.module())
		used, _ = narrowed(listed, func(d dependency) bool {
			return slices.ContainsFunc(loops, func(l Loop) bool { return l.Client == d.client })
		})
	}
	chosen, among := used[0], ""
	var others []string
	for _, d := range listed {
		if d.client != chosen.client && d.client.ID != "java" { // the frameworks all bring it
			others = append(others, d.name)
		}
	}
	if len(others) > 0 {
		among = s.hints.Audience.Sprintf(" It also lists %s: pass %s if that is the one.", words.Series(others, len(others)), ref.Client)
	}
	if i := slices.IndexFunc(listed, func(d dependency) bool { return looksLike(d.client, live) }); i >= 0 && len(listed) > 1 {
		chosen, among = listed[i], " Of the clients that it lists, the live members look like this one."
	}
	return chosen.client, fmt.Sprintf("%s depends on %s.%s", quote.Name(chosen.manifest), chosen.name, among)
}

// assume takes the plainest client whose names the file uses.
func (s *Service) assume() {
	otherwise := s.hints.Audience.Sprintf(" Pass %s if that is wrong.", ref.Client)
	s.Client, s.Assumed, s.Evidence = clients.Named("java"), true, "Assumed, with no evidence."+otherwise
	switch {
	case s.source == nil:
	case s.source.parsed.Language != "":
		for _, c := range slices.Backward(clients.All) {
			if s.fits(c) && len(s.as(c).consumers) > 0 {
				s.Client, s.Evidence = c, "Assumed from the file's language and the names of its settings."+otherwise
				s.Doubtful = s.listsOthers && c.Snippet != "" // another library may have the same names
				return
			}
		}
	case strings.EqualFold(path.Ext(s.source.Path), ".properties"):
		s.Evidence = "Assumed, because it is a .properties file." + otherwise
	default:
		s.Doubtful = !slices.ContainsFunc(s.source.parsed.Sections, func(section *configfile.Section) bool { return strings.HasSuffix(section.Name, ".properties") })
	}
}

// library is the client that another is built on, or else itself.
func library(c *clients.Client) string { return cmp.Or(c.Signs.BuiltOn, c.ID) }

// looksLike reports whether a client's members would be taken for the live ones.
func looksLike(c, live *clients.Client) bool {
	return c == live || live != nil && c.Signs.KeepsClientID && c.Signs.BuiltOn == live.ID
}
