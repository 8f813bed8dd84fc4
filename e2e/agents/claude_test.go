//go:build kafka && slow

package agents

import (
	"regexp"
	"strings"

	"kafkalag/skill"
)

var claudeCode = agent{
	name: "claude-code", program: "@anthropic-ai/claude-code-linux-*/claude", modelPath: "/v1/messages",
	addPlugin: "install",
	prompt: func(modelURL, prompt string) (args, env []string) {
		return []string{"-p", prompt, "--permission-mode", "default", "--allowedTools", "Skill,mcp__kafka-lag,mcp__plugin_kafka-lag_kafka-lag"},
			[]string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=scripted", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	},
	speak: func(m *model) speaker { return claudeModel{m} },
}

// A claudeModel speaks Anthropic's Messages API.
type claudeModel struct{ *model }

func (m claudeModel) message(block, delta object, stopReason string) []object {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + m.callID(), "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": usage},
		{"type": "message_stop"},
	}
}

// use gives all that the agent added to the conversation in answer to a tool call.
func (m claudeModel) use(tool string, input object) (added string) {
	m.Helper()
	var next struct{ Messages []object }
	m.exchange(m.message(object{"type": "tool_use", "id": m.callID(), "name": tool, "input": object{}},
		object{"type": "input_json_delta", "partial_json": encode(input)}, "tool_use"), &next)
	for _, message := range next.Messages {
		if added += textOf(message); message["role"] == "assistant" {
			added = ""
		}
	}
	return added
}

// offered finds a name that the agent has shown the model. A plugin's names have a prefix.
func (m claudeModel) offered(pattern string) string {
	m.Helper()
	name := regexp.MustCompile(pattern).FindString(m.request)
	if name == "" {
		m.Fatalf("the model was not offered %s: %s", pattern, m.request)
	}
	return name
}

func (m claudeModel) readSkill() string {
	return m.use("Skill", object{"skill": m.offered(`(kafka-lag:)?` + skill.Name)})
}

func (m claudeModel) define(tool string) string {
	name := m.offered(`mcp__[\w-]+__` + tool)
	m.use("ToolSearch", object{"query": "select:" + name})
	_, definition, _ := strings.Cut(m.request, `{"name":"`+name+`"`)
	return definition
}

func (m claudeModel) call(tool string, args object) string {
	return m.use(m.offered(`mcp__[\w-]+__`+tool), args)
}

func (m claudeModel) say(text string) []object {
	return m.message(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": text}, "end_turn")
}
