// Package skill offers SKILL.md to agents.
package skill

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kafkalag"
)

const (
	// Name is the skill's, and its folder's.
	Name     = "apache-kafka-consumer-lag-monitor"
	mimeType = "text/markdown"

	// URI is where the server offers the skill.
	URI = "skill://" + Name + "/SKILL.md"
)

// Serve adds the skill to s as a resource.
func Serve(s *server.MCPServer) {
	resource := mcp.NewResource(URI, Name, mcp.WithMIMEType(mimeType),
		mcp.WithResourceDescription("The procedure for diagnosing and curing Kafka consumer lag."))
	s.AddResource(resource, func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: URI, MIMEType: mimeType, Text: kafkalag.Skill}}, nil
	})
}
