package tools

import (
	"context"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kafkalag/internal/service/workspace"
)

const (
	// rootsQuestion names the request for roots, and the client's answer to it.
	rootsQuestion = "roots"
	// rootsPatience is far more than a client needs to list its folders.
	rootsPatience = 2 * time.Second
)

// workspaceOf gives the folders that one call may read. Where it gives a question instead, the client repeats the call with the answer.
// The client is asked each time, since a person can open another folder while the server runs.
func workspaceOf(ctx context.Context, config Config, req mcp.CallToolRequest) (_ workspace.Roots, question *mcp.CallToolResult) {
	if !config.FindsProject {
		return config.Workspace, nil
	}
	var listed *mcp.ListRootsResult
	switch {
	case !offersRoots(ctx):
	case !server.IsModernRequest(ctx):
		ctx, cancel := context.WithTimeout(ctx, rootsPatience)
		defer cancel()
		listed, _ = server.ServerFromContext(ctx).RequestRoots(ctx, mcp.ListRootsRequest{}) // a failure is as good as no roots
	case req.Params.RequestState != rootsQuestion:
		return nil, server.NewInputRequestBuilder(rootsQuestion).Roots(rootsQuestion).ToolResult()
	default:
		listed = server.RootsResponse(req.Params.InputResponses, rootsQuestion)
	}
	project := slices.DeleteFunc(foldersOf(listed), isNoProject)
	if len(project) == 0 {
		project = slices.DeleteFunc(workspace.Default(), isNoProject)
	}
	return slices.Concat(project, config.Workspace), nil
}

func offersRoots(ctx context.Context) bool {
	if server.IsModernRequest(ctx) {
		capabilities := server.RequestProtocolInfoFromContext(ctx).ClientCapabilities
		return capabilities != nil && capabilities.Roots != nil
	}
	session, known := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	return known && session.GetClientCapabilities().Roots != nil
}

// foldersOf leaves out the roots that are not on this machine.
func foldersOf(listed *mcp.ListRootsResult) (folders workspace.Roots) {
	if listed == nil {
		return nil
	}
	for _, root := range listed.Roots {
		uri, err := url.Parse(root.URI)
		if err != nil || uri.Scheme != "file" || uri.Host != "" && uri.Host != "localhost" {
			continue
		}
		path := uri.Path
		if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" { // Windows has file:///C:/src
			path = bare
		}
		if filepath.IsAbs(path) {
			folders = append(folders, filepath.Clean(path))
		}
	}
	return folders
}

func isNoProject(folder string) bool {
	info, err := os.Stat(folder)
	return err != nil || !info.IsDir() || workspace.HoldsHome(folder) || isOwnPlugin(folder)
}

// isOwnPlugin goes by the manifest, since agents that start a server in its plugin's folder do not all say so.
func isOwnPlugin(folder string) bool {
	var manifest struct{ Name string }
	file, err := workspace.Roots{folder}.Read(filepath.Join(".claude-plugin", "plugin.json"))
	return err == nil && json.Unmarshal(file.Data, &manifest) == nil && manifest.Name == serverName
}
