package tools

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kafkalag/internal/text/quote"
	"kafkalag/skill"
)

// A prompt is a request that a person picks from the agent's menu. Its title is one of the skill's trigger phrases.
type prompt struct {
	name, title, description string
	// steps follow the sentence that names the group, and withoutGroup stands in for that sentence.
	withoutGroup, steps string
}

// groundRules end each prompt, which must work also where the skill is not installed.
const groundRules = "If no broker can be reached, ask me for kafka-consumer-groups output or consumer logs, and give them to diagnose_offline. " +
	"Propose diffs and commands for my review, and run none. Never reset offsets to shed lag. Tell me what could not be checked. " +
	"The full procedure is the resource " + skill.URI + "."

func prompts() []server.ServerPrompt {
	return []server.ServerPrompt{
		prompt{
			name: "monitor_consumer_lag", title: "Monitor Kafka consumer lag",
			description:  "See which consumer groups need attention and why, and get alerts for them.",
			withoutGroup: "Call list_groups, and go on with the groups that need attention.",
			steps: "Call diagnose_group, and give me the status, the cause and its evidence. If the lag is harmless, say why. " +
				"Then call plan_monitoring for alert rules; ask me which lag exporter we run unless the project shows it.",
		}.overMCP(),
		prompt{
			name: "tune_max_poll_interval", title: "Tune Kafka max.poll.interval.ms",
			description:  "Fit a consumer's batch size and timeouts to its work, as a diff.",
			withoutGroup: "Take the consumer group from this project's configuration, or ask me.",
			steps: "Call diagnose_group first, since no timeout fixes a crash, a bad record or a slow sink. " +
				"Then call tune_consumer, with processing_ms_per_record only if it was measured. Show me the diff, its arithmetic, the warnings and the rollout. " +
				"Once I have deployed it, call verify_fix.",
		}.overMCP(),
		prompt{
			name: "fix_rebalance_storm", title: "Fix Kafka rebalance storm",
			description:  "Find why a consumer group keeps rebalancing, propose the fix, and verify it.",
			withoutGroup: "Call list_groups to find the group that keeps rebalancing.",
			steps: "Call diagnose_group, with log_paths if the consumers' logs are at hand, and go by its evidence: CommitFailedException blames the poll interval whatever the cause. " +
				"If batches outlast the poll interval, call tune_consumer and show me the diff; otherwise give me the finding's remedies. Add no consumers during a storm. " +
				"Call it fixed only when the service's lint and tests pass and, after I have deployed it, verify_fix passes.",
		}.overMCP(),
	}
}

func (p prompt) overMCP() server.ServerPrompt {
	definition := mcp.NewPrompt(p.name, mcp.WithPromptTitle(p.title), mcp.WithPromptDescription(p.description),
		mcp.WithArgument("group", mcp.ArgumentDescription("Consumer group id. Leave it out to have it found.")))
	return server.ServerPrompt{Prompt: definition, Handler: func(_ context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		subject := p.withoutGroup
		if group := strings.TrimSpace(req.Params.Arguments["group"]); group != "" {
			subject = "The consumer group is " + quote.Name(group) + "."
		}
		text := p.title + ". " + subject + "\n\n" + p.steps + "\n\n" + groundRules
		return mcp.NewGetPromptResult(p.description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
	}}
}
