package monitoring

import (
	"fmt"
	"strconv"

	"kafkalag/internal/text/quote"
)

// routeFile is a whole configuration, so that amtool can check it.
const routeFile = `# Copy the entry under routes, the receivers and the inhibit rule into your alertmanager.yml.
route:
  receiver: REPLACE-default
  routes:
  - matchers: [%[1]s]
    receiver: REPLACE-streaming-tickets
    group_by: [%[2]s] # one incident raises several alerts
    routes:
    # A slow or failing sink is a common cause, and the on-call cannot cure it.
    - matchers: ['alertname=~"KafkaLagGrowing|KafkaTimeLagHigh|KafkaPartitionStuck|KafkaDeadLettersGrowing|KafkaClientLagGrowing|KafkaClientPollsLate"']
      receiver: REPLACE-sink-owner
      continue: true
    - matchers: ['severity="critical"']
      receiver: REPLACE-streaming-on-call
    - receiver: REPLACE-streaming-tickets
# With no members, lag is a symptom, and no concern of the sink's owner.
inhibit_rules:
- source_matchers: ['alertname="KafkaNoMembers"']
  target_matchers: ['alertname=~"KafkaLagGrowing|KafkaTimeLagHigh|KafkaPartitionStuck"']
  equal: [%[2]s, cluster, cluster_name]
# A receiver drops its alerts until it is given a pagerduty_configs, slack_configs or the like.
receivers:
- name: REPLACE-default
- name: REPLACE-streaming-on-call
- name: REPLACE-streaming-tickets
- name: REPLACE-sink-owner
`

func (p *planner) alertmanager() {
	// Text leaves only printable characters, so Quote escapes just what a matcher must: quotes and backslashes.
	matcher := groupLabel + "=" + strconv.Quote(quote.Text(p.group))
	p.add("alertmanager.yml", fmt.Sprintf(routeFile, scalar(matcher), groupLabel))
	p.Summary = "An Alertmanager route for the lag and JMX alerts. Critical alerts page the streaming on-call, warnings open a ticket, " +
		"and alerts that a slow sink can cause also go to the sink's owner. Check the file with amtool check-config."
	p.warn("The receivers whose names begin with REPLACE are placeholders, and notify nobody.")
}
