package service

import (
	"slices"

	"kafkalag/internal/clients"
	"kafkalag/internal/service/workspace"
	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// committingStrategies are those of SmallRye that commit to Kafka. Without one, it is throttled once auto commit is off.
var committingStrategies = []string{"", "throttled", "latest"}

// NeedsAutoCommit says what keeps the framework from committing in auto commit's place. It is blank if nothing is seen to.
func (s *Service) NeedsAutoCommit() string {
	if s.consumer == nil {
		return ""
	}
	switch strategy := s.Values[clients.CommitStrategy]; {
	case strategy == "ignore":
		return "with " + clients.CommitStrategy + "=ignore the framework never commits"
	case !slices.Contains(committingStrategies, strategy):
		return "the " + clients.CommitStrategy + " is not known to commit to Kafka"
	}
	if code := s.codeWith(s.Client.Signs.NeverCommits); code != nil {
		return "the code in " + quote.Name(code.Path) + " " + s.Client.Signs.NeverCommitsWhy
	}
	return ""
}

// FrameworkCommits is false for a framework that commits only where the code asks it to, unless the module's code is seen to.
func (s *Service) FrameworkCommits() bool {
	return s.NeedsAutoCommit() == "" && (s.Client.Signs.Commits == nil || s.codeWith(s.Client.Signs.Commits) != nil)
}

// codeWith is a file of the module whose code, less its comments and strings, has a sign. It is nil if none has.
func (s *Service) codeWith(sign lazy.Pattern) *Source {
	if sign == nil {
		return nil
	}
	return remember(s.repo.afterEdits, "code of "+s.module()+" with "+sign().String(), func() *Source {
		for _, source := range s.repo.sources(s.repo.members[s.module()], func(file workspace.File) bool { return sign().Match(file.Data) }) {
			if matches(sign, source.parsed.Code) {
				return source
			}
		}
		return nil
	})
}
