package rule

import (
	"fmt"
	"time"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/clients"
	"kafkalag/internal/text/words"
)

const slowerSinceDeploy growthCause = "deploy-regression"

var deployRegression = Rule{
	Code:     string(slowerSinceDeploy),
	Signal:   "All members were replaced, and since that moment each commits less than one did before, and less than its input.",
	Unlike:   "A harmless deploy during which input rose; one that added members, which share a sink.",
	Explains: codes("hot-partition", "sink-saturated", "uneven-assignment", "too-few-consumers", "slow-processing"),
	Cure:     "Roll that deploy back.",
	Rivals: slowerSinceDeploy.withCommonRivals(Rival{
		Cause: "There was no deploy: only the number of members is known, which a restart changes too.",
		Check: deployCheck, Codes: codes("too-few-consumers", "slow-processing"),
		RuledOut: func(g Group) bool { return !g.Deploy.Counted },
	}, throttled),
	Check: checkDeployRegression,
}

const deployCheck = "See whether the service was deployed at that time."

// rollBack lists the commits in the present folder that came last before a deploy.
func rollBack(g Group, deployed float64) Remedy {
	return Remedy{
		Action:   "Roll back that deploy. Then look for the cause in the commits that led up to it.",
		Command:  "git log -10 --format='%h %cI %s' --until=" + g.Time(deployed).UTC().Format(time.RFC3339) + " -- .",
		ReadOnly: true,
	}
}

func checkDeployRegression(g Group) Answer {
	return slowerSinceDeploy.checkGrowingLag(g, func(all []measure.Shortfall) *Finding {
		deploy, each := g.Deploy, measure.CapacityOfEach(assignmentsOf(all))
		before := "at least " + words.Rate(deploy.Before.Busiest)
		if deploy.Before.AllBusy {
			before = words.Rate(deploy.Before.Busiest)
		}
		f := newFinding(StatusError, "The deploy %s made the consumers slower: one handled %s before it, and handles %s now.",
			g.When(deploy.From), before, g.Rate(each))
		f.note("The group committed %s with %s before the deploy.", words.Rate(deploy.Before.Output.Value),
			words.Count(deploy.Before.Members, "member"))
		f.number("per_consumer_per_second_before", deploy.Before.Busiest)
		f.number("per_consumer_per_second", g.Figure(each))
		f.Remedies = append(f.Remedies, rollBack(g, deploy.From))
		if total, _ := needed(g, f); total.Assigned > all[0].Members && g.Kind.Live.Reads != clients.SideBySide &&
			g.ScalesOut() != measure.No && all[0].Hot == nil {
			f.advise(fmt.Sprintf(g.Kind.Live.Scale+" meanwhile, only if it cannot be rolled back.", total.Assigned), scalingCost)
		}
		return f
	})
}
