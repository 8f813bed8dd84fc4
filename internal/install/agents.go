package install

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"kafkalag/internal/install/mcpconfig"
	"kafkalag/skill"
)

// codexTimeoutSeconds leaves room above a call's deadline of 55 s. Codex's default differs from one release to the next.
const codexTimeoutSeconds = 120

// An agent is one MCP client. Its paths are relative to the home folder or to the project.
type agent struct {
	name                    string
	userFiles, projectFiles []string
	skills                  string
	// movedBy names a variable that moves the user's files, and movesSkills the skills with them.
	movedBy     string
	movesSkills bool
	// leading and trailing are the fields around the command in a new entry.
	leading, trailing []mcpconfig.Field
	// workspace stands for the open project in arguments. With tellsProject the server learns it anyway.
	workspace    string
	tellsProject bool
	// filtersEnvironment means that the server gets only the variables that its entry lists.
	filtersEnvironment bool
	// inProject is what the user must do before a project's server starts.
	inProject string
}

// sharedSkills is read by every agent but Claude Code.
const sharedSkills = ".agents/skills"

func agents() []agent {
	stdio := []mcpconfig.Field{{Key: "type", Value: "stdio"}}
	devin := ".config/devin"
	if runtime.GOOS == "windows" {
		devin = filepath.Join(cmp.Or(os.Getenv("APPDATA"), "AppData/Roaming"), "devin")
	}
	return []agent{
		{
			name: "claude-code", userFiles: []string{".claude.json"}, projectFiles: []string{".mcp.json"}, skills: ".claude/skills",
			movedBy: "CLAUDE_CONFIG_DIR", movesSkills: true, leading: stdio, tellsProject: true,
			inProject: "Claude Code asks you to approve a project's server before it starts it.",
		},
		{
			name: "cursor", userFiles: []string{".cursor/mcp.json"}, projectFiles: []string{".cursor/mcp.json"}, skills: sharedSkills,
			leading: stdio, workspace: "${workspaceFolder}",
		},
		{
			name: "codex", userFiles: []string{".codex/config.toml"}, projectFiles: []string{".codex/config.toml"}, skills: sharedSkills,
			movedBy: "CODEX_HOME", trailing: []mcpconfig.Field{{Key: "tool_timeout_sec", Value: codexTimeoutSeconds}}, filtersEnvironment: true,
			inProject: "Codex reads a project's servers only once you trust the project.",
		},
		{
			// Windsurf is now Devin Desktop. Its older agent, Cascade, has a file of its own, and none for projects.
			name: "windsurf", userFiles: []string{devin + "/mcp_config.json", ".codeium/windsurf/mcp_config.json"},
			projectFiles: []string{".devin/mcp_config.json"}, skills: sharedSkills,
		},
	}
}

// Agents lists the names that a Target takes.
func Agents() []string {
	var names []string
	for _, a := range agents() {
		names = append(names, a.name)
	}
	return names
}

// A place is where one agent looks for servers and for the skill, for the user or for one project.
type place struct {
	configs []string
	skill   string
}

func (a agent) place(base string, isProject bool) place {
	files, skills, moved := a.userFiles, a.skills, os.Getenv(a.movedBy)
	if isProject {
		files, moved = a.projectFiles, ""
	}
	locate := func(path string, moves bool) string {
		if moved != "" && moves {
			return filepath.Join(moved, filepath.Base(path))
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(base, path)
	}
	p := place{skill: filepath.Join(locate(skills, a.movesSkills), skill.Name)}
	for _, file := range files {
		p.configs = append(p.configs, locate(file, true))
	}
	return p
}
