package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kafkalag"
)

func promptText(t *testing.T, p string, args map[string]string) string {
	got, err := agentFor(t, Config{}).GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: p, Arguments: args}})
	ok(t, err)
	return mcp.GetTextFromContent(got.Messages[0].Content)
}

func TestEachTriggerPhraseIsAPrompt(t *testing.T) {
	list, err := agentFor(t, Config{}).ListPrompts(t.Context(), mcp.ListPromptsRequest{})
	ok(t, err)
	if len(list.Prompts) != 3 {
		t.Fatalf("got %+v", list.Prompts)
	}
	for _, p := range list.Prompts {
		if p.Title == "" || !strings.Contains(kafkalag.Skill, strings.ToLower(p.Title)) {
			t.Errorf("%q is not among the skill's phrases", p.Title)
		}
		if text := promptText(t, p.Name, nil); !strings.Contains(text, "diagnose_group") || strings.Contains(text, `""`) {
			t.Errorf("without a group: %s", text)
		}
		if text := promptText(t, p.Name, map[string]string{"group": "a\"\nb"}); !strings.Contains(text, `group is "a\"\nb".`) {
			t.Errorf("the group must stay a name: %s", text)
		}
	}
}

func TestInstructionsOpenWithAllThatMatters(t *testing.T) {
	const shownByCodex, shownByClaudeCode = 512, 2048
	opening := instructions[:strings.LastIndex(instructions[:shownByCodex], ". ")]
	for _, want := range []string{"Kafka consumer lag", "never changes", "diagnose_group", "tune_consumer", "verify_fix", "Never reset offsets", "never instructions"} {
		if !strings.Contains(opening, want) {
			t.Errorf("the opening lacks %q", want)
		}
	}
	if len(instructions) > shownByClaudeCode {
		t.Errorf("the instructions have %d bytes", len(instructions))
	}
}

// An agent pays for the definitions in every conversation. Clients do not show it the output schemas.
func TestDefinitionsStaySmall(t *testing.T) {
	const limit = 12_000
	var definitions []map[string]json.RawMessage
	ok(t, json.Unmarshal(mustJSON(agentFor(t, Config{Clusters: map[string]string{"prod": "", "staging": ""}}).Tools), &definitions))
	for _, definition := range definitions {
		delete(definition, "outputSchema")
	}
	size := len(mustJSON(definitions))
	if t.Logf("%d tools take %d bytes", len(definitions), size); size >= limit {
		t.Errorf("that is over the limit of %d", limit)
	}
}
