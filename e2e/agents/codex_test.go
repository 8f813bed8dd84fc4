//go:build kafka && slow

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"kafkalag/skill"
)

var codex = agent{
	name: "codex", program: "@openai/codex-linux-*/vendor/*/bin/codex", modelPath: "/responses",
	addPlugin: "add",
	prompt: func(modelURL, prompt string) (args, env []string) {
		provider := fmt.Sprintf(`model_providers.scripted={name="scripted",base_url=%q,wire_api="responses"}`, modelURL)
		return []string{"exec", "--skip-git-repo-check", "-c", `model_provider="scripted"`, "-c", provider, prompt}, nil
	},
	speak: func(m *model) speaker { return codexModel{m} },
}

// A codexModel speaks OpenAI's Responses API. Codex has it reach every tool from a script.
type codexModel struct{ *model }

func (m codexModel) response(item object) []object {
	response := object{"id": "resp_" + m.callID()}
	return []object{
		{"type": "response.created", "response": response},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": response},
	}
}

// run gives what a script printed.
func (m codexModel) run(script string) string {
	m.Helper()
	var next struct{ Input []object }
	id := m.callID()
	m.exchange(m.response(object{
		"type": "custom_tool_call", "call_id": id, "name": "exec", "input": "// @exec: {\"yield_time_ms\": 120000}\n" + script,
	}), &next)
	for _, item := range next.Input {
		if item["call_id"] == id && item["output"] != nil {
			return textOf(item["output"])
		}
	}
	m.Fatalf("the script has no output: %s", m.request)
	return ""
}

// readSkill opens the file that Codex has listed, whose path may begin with the short name of a folder.
func (m codexModel) readSkill() string {
	listed := regexp.MustCompile(skill.Name + `[^\\]*\(file: (\w*)(/[^)]*)\)`).FindStringSubmatch(m.request)
	if listed == nil {
		m.Fatalf("the model was not offered the skill: %s", regexp.MustCompile(`<skills_instructions>.*</skills_instructions>`).FindString(m.request))
	}
	path := listed[2]
	if root := regexp.MustCompile("`" + listed[1] + "` = `([^`]+)`").FindStringSubmatch(m.request); root != nil {
		path = filepath.Join(root[1], path)
	}
	text, err := os.ReadFile(path)
	ok(m.T, err)
	return string(text)
}

func findTool(tool string) string {
	return fmt.Sprintf("ALL_TOOLS.find(tool => tool.name.endsWith(%q))", "__"+tool)
}

func (m codexModel) define(tool string) string {
	return m.run("text(" + findTool(tool) + ".description)")
}

func (m codexModel) call(tool string, args object) string {
	return m.run(fmt.Sprintf("const result = await tools[%s.name](%s); text(result.structuredContent ?? result)", findTool(tool), encode(args)))
}

func (m codexModel) say(text string) []object {
	return m.response(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}})
}
