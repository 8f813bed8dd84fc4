package service

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/service/configfile"
	"kafkalag/internal/service/deploy"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// redeploy changes a value that a deployment gives, in the file that decides it.
func (p *Patch) redeploy(v *deploy.Value, change configfile.Change) error {
	find := func(edits deploy.Edits) (deploy.Edit, error) { return v.Set(change.Value, edits) }
	if change.Remove {
		find = v.Remove
	}
	before := editsOf(p.edited)
	e, err := find(before)
	if err != nil {
		return err
	}
	change.Key, change.Old = v.Key, v.Text
	source := &Source{File: e.File, parsed: configfile.AsText(e.File.Path, e.File.Data)}
	replace := func(f *configfile.File) (*configfile.File, error) { return f.Replace(e.Start, e.End, e.Text, change) }
	if err := p.edit(source, replace); err != nil {
		return err
	}
	if users := v.Users(); users > 1 {
		p.warn("%s is in a ConfigMap that %s read, and the change reaches them all.", quote.Name(v.Key), words.Count(users, "workload"))
	}
	var reached []string
	for _, w := range p.others {
		if w.Environment != p.workload.Environment && slices.Contains(p.repo.readersOf(e.File), w) && w.Feels(before, editsOf(p.edited)) {
			reached = append(reached, quote.Name(w.Environment))
		}
	}
	if len(reached) > 0 {
		p.warn("The change to %s also reaches %s.", quote.Name(e.File.Path), words.Series(list.Distinct(reached), len(reached)))
	}
	return nil
}

// checkDeployment fails where a layer that may override a key cannot be read, or the deployment takes the place of the key's file.
func (p *Patch) checkDeployment(key string) error {
	w := p.workload
	home, name, variable := p.homeFor(p.consumer, key), p.Name(key), ""
	var winner *deploy.Value
	if found := p.consumer.all(key); len(found) > 0 {
		last := p.follow(found[0])
		home, variable = last.in, cmp.Or(parseValue(last.Value).variable, parseValue(found[0].Value).variable)
		if rendered := home.source.rendered; rendered != nil {
			winner = rendered.Values[last.Entry]
		}
	}
	hasVariable := variable != ""
	if p.Client.Expands {
		variable = cmp.Or(variable, inStyleOf("A_B", name))
	}
	unread := func(why string) error {
		return fmt.Errorf("%s. Look there for %s", why, quote.Name(cmp.Or(variable, name)))
	}
	isSize, inCode := p.sizeOf(key) != nil, home.source.parsed.Language != ""
	if !isSize && winner == nil && (!inCode || hasVariable) && p.unreadServer() != "" {
		return unread(p.unreadServer())
	} else if w == nil {
		return nil
	}
	switch settings := w.Settings(); {
	case isSize && w.Unread != "":
		return fmt.Errorf("%s. Look there for %s", w.Unread, quote.Name(name))
	case isSize, inCode && !hasVariable:
	case w.Unread != "" && w.File.Abs() != p.given.Abs():
		return unread(w.Unread)
	case winner != nil && winner.Own:
	case settings.Unread != "" && (variable != "" || !p.passesOn(home) || p.isDotNet() || strings.Contains(settings.Unread, "mounted")):
		return unread(settings.Unread)
	case winner == nil && !inCode && p.isReplaced(home.source):
		return errors.New(quote.Name(w.File.Path) + " deploys a file that takes the place of " + quote.Name(home.source.Path) +
			". Set it in that file")
	case variable != "" && len(settings.Secrets) > 0:
		p.warn("The service also takes variables from the Secret %s, which is not in the workspace. It is assumed to hold only credentials.",
			quote.Name(settings.Secrets[0]))
	}
	return nil
}

// isReplaced is true for a file of the service's that its workload does not read.
func (s *Service) isReplaced(source *Source) bool {
	if slices.ContainsFunc(s.workload.Inputs(), func(input workspace.File) bool { return input.Abs() == source.Abs() }) {
		return false
	}
	if s.Client.Expands {
		_, e := property(s.layers, "spring.config.location")
		return e != nil && !strings.Contains(e.Value, "classpath")
	}
	hasItsName := func(mounted string) bool { return mounted == path.Base(source.Path) }
	return s.consumer.layout != clients.Connector && len(s.rendered(hasItsName)) > 0
}
