// Package skill offers SKILL.md to agents.
package skill

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kafkalag"
)

const (
	name     = "apache-kafka-consumer-lag-monitor"
	mimeType = "text/markdown"

	// URI is where the server offers the skill.
	URI = "skill://" + name + "/SKILL.md"
)

// Serve adds the skill to s as a resource.
func Serve(s *server.MCPServer) {
	resource := mcp.NewResource(URI, name, mcp.WithMIMEType(mimeType),
		mcp.WithResourceDescription("The procedure for diagnosing and curing Kafka consumer lag."))
	s.AddResource(resource, func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: URI, MIMEType: mimeType, Text: kafkalag.Skill}}, nil
	})
}
