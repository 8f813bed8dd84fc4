package service

import (
	"errors"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// add writes a key that the consumer does not set itself, where something reads it.
func (p *Patch) add(c *consumer, key, plain string) (err error) {
	home := p.homeFor(c, key)
	change := p.addition(home, key)
	own := !p.passesOn(home)
	switch {
	case own && !p.isNamed(change.Key, home.source):
		return errors.New("the file has the service's own keys, and nothing would read a new one")
	case key == clients.Strategy && slices.ContainsFunc(home.entries().Entries, func(e *configfile.Entry) bool { return matches(managedConnector, e.Key) }):
		return errors.New("a connector that Confluent Cloud runs takes only the overrides that its page lists")
	case p.Doubtful:
		return errors.New("the client is only assumed, and another may refuse it")
	case !own && home.entries().Style == configfile.Tree && home.layout == clients.Bare:
		p.warn("%s is a new key. It works if the service hands this whole section to its Kafka client.", quote.Name(change.Key))
	}
	if change.Value, change.Expression, err = p.spell(home.source, key, plain, ""); err != nil {
		return err
	}
	change.Expression = change.Expression || key == clients.Threads && home.layout.BareThreads
	change.SetNowhere = home.entries().Open && !p.repo.mentionsKey(key)
	p.noteCaveat(home, key)
	p.added = change
	return p.apply(home.source, change)
}

// homeFor is the layer that takes a new key.
func (s *Service) homeFor(c *consumer, key string) *consumer {
	if key == clients.Threads && c.layers[0].entries().Listener && (len(s.listeners) > 1 || s.ownContainer || c.layout.Extra[key] == nil) {
		return c.layers[0]
	}
	if s.inCode != nil {
		return s.inCode
	}
	if i := slices.IndexFunc(c.layers, (*consumer).hasSettings); c.layout == clients.Bare && i > 0 && !c.layers[i].wins && s.owns(c, c.layers[i]) {
		return c.layers[i]
	}
	return c
}

// addition names a key in the style of those that are there.
func (p *Patch) addition(home *consumer, key string) configfile.Change {
	change, text, style := configfile.Change{Section: home.section}, p.newName(home, key), home.entries().Style
	if key == clients.Threads && isStrimzi(home) {
		return configfile.Change{Section: home.section, Key: strimziTasks, Leaf: "tasksMax"}
	}
	sample := ""
	if home.near != nil {
		change.Near, sample = home.near.Key, home.near.Key[len(home.stem):]
	}
	if strings.HasPrefix(p.added.Key, home.stem) && p.added.Key != "" && p.added.Section == home.section && style != configfile.Code {
		change.Near = p.added.Key
	}
	usesJavaKeys := slices.ContainsFunc(home.settings, func(s setting) bool { return s.name.text != p.Client.Name(s.name.key) && s.name.key != clients.GroupID })
	if home.layout == clients.Bare && style != configfile.Code && (usesJavaKeys || p.Client.GoDurations) {
		text = key
	}
	switch {
	case style == configfile.Environment:
		text = inStyleOf("A_B", text)
	case spellsFreely(home.source, home.layout, style, home.stem) && sample != "":
		text = inStyleOf(sample, text)
	}
	switch change.Key = home.stem + text; {
	case home.layout.Flat:
		change.Leaf = text
	case key == clients.Threads && strings.HasSuffix(text, clients.StreamThreads):
		change.Leaf = clients.StreamThreads
	case strings.HasSuffix(text, key):
		change.Leaf = key
	default:
		change.Leaf = text[strings.LastIndex(text, ".")+1:]
	}
	return change
}

var managedConnector = lazy.Regexp(`(^|\.)kafka\.(api\.key|auth\.mode)$`)

// strimziTasks stands outside the connector's config, and overrides tasks.max.
const strimziTasks = "spec.tasksMax"

func isStrimzi(c *consumer) bool { return c.layout == clients.Connector && c.stem == "spec.config." }

// mentionsKey reports whether any file has a key, in any spelling.
func (r *Repository) mentionsKey(key string) bool {
	name := configfile.Fold(strings.TrimSuffix(key, ".ms"))
	return slices.ContainsFunc(r.files, func(file workspace.File) bool { return strings.Contains(configfile.Fold(string(file.Data)), name) })
}
