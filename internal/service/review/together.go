package review

import (
	"cmp"
	"maps"
	"slices"

	"kafkalag/internal/clients"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/service"
	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

func sharedGroups(services []*service.Service) (found []Finding) {
	byGroup := map[string][]*service.Service{}
	for _, s := range services {
		group := s.Values[clients.GroupID]
		if group != "" && s.Module() != "" && s.MayConsume() && !slices.ContainsFunc(byGroup[group], func(other *service.Service) bool { return other.Module() == s.Module() }) {
			byGroup[group] = append(byGroup[group], s)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		if sharing := byGroup[group]; len(sharing) > 1 {
			doubt := ""
			if sure := list.Filter(sharing, func(s *service.Service) bool { return groupDoubt(s) == "" }); len(sure) > 1 {
				sharing = sure
			} else {
				doubt = cmp.Or(list.Map(sharing, groupDoubt)...)
			}
			places := list.Map(sharing, func(s *service.Service) observation.Location { return s.Locate(clients.GroupID) })
			id := "one group id"
			if service.Quotable(clients.GroupID, group) != "" {
				id = "the group id " + quote.Name(group)
			}
			found = append(found, sharedGroup.at(places, "%d services have %s. Each gets only some records of a topic that they both read, and a deploy of one rebalances all. "+
				"Give each its own, and copy the offsets to the new group first.", len(sharing), id).inDoubt(doubt))
		}
	}
	return found
}

func groupDoubt(s *service.Service) string {
	if s.GroupIsDefault() {
		return "the group id is only the default of a variable"
	}
	return s.Doubt(s.Locate(clients.GroupID))
}

// questions are what only a reading of the code answers.
var questions = []string{
	"Is work handed to a pool, a queue or an unawaited call before the offset is committed? A crash then loses it.",
	"Is there a call with no timeout? One that hangs stops the partition.",
	"Is each retry bounded? A record that always fails otherwise blocks its partition for ever.",
}

// pollLoops gives one finding for each client.
func pollLoops(repo *service.Repository, services []*service.Service) (found []Finding) {
	loops := repo.Loops()
	for _, s := range services {
		loops = append(loops, s.Loops()...)
	}
	for _, client := range clients.All {
		own := list.Filter(loops, func(l service.Loop) bool { return l.Client.ID == client.ID })
		if len(own) == 0 {
			continue
		}
		f := pollLoop.at(list.Map(own, func(l service.Loop) observation.Location { return l.Location }), "")
		f.Message, f.Questions = "The "+client.ID+" client hands records to the code in "+words.Count(len(f.Locations), "place")+". Read each, and answer the questions.", questions
		found = append(found, f)
	}
	return found
}
