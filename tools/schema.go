package tools

import (
	"context"
	"encoding/json"
	"reflect"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kafkalag/internal/app"
)

func inputSchema(job app.Job) *jsonschema.Schema {
	number := func(n float64) json.Number { return json.Number(strconv.FormatFloat(n, 'f', -1, 64)) }
	schema := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, arg := range job.Arguments {
		property := &jsonschema.Schema{Type: string(arg.Type), Description: arg.Help}
		switch arg.Type {
		case app.Integer, app.Number:
			property.Minimum, property.Maximum = number(arg.Min), number(arg.Max)
		case app.List:
			property.Items = &jsonschema.Schema{Type: string(app.String)}
		}
		for _, choice := range arg.Choices {
			property.Enum = append(property.Enum, choice)
		}
		if arg.IsPath() {
			property.Description += " Paths must be in the workspace."
		}
		if schema.Properties.Set(string(arg.Name), property); arg.Required {
			schema.Required = append(schema.Required, string(arg.Name))
		}
	}
	return schema
}

// outputSchema gives a result's own fields and their types. What lies inside them is most of a whole schema, and every model would pay for it.
func outputSchema(job app.Job) *jsonschema.Schema {
	schema := schemaOf(job.Result, func(t reflect.Type) *jsonschema.Schema {
		switch {
		case t.Kind() == reflect.Slice:
			return &jsonschema.Schema{Type: "array"}
		case t.Kind() == reflect.Map, t.Kind() == reflect.Struct && t != job.Result && t != reflect.TypeFor[time.Time]():
			return &jsonschema.Schema{Type: "object"}
		}
		return nil
	})
	schema.AdditionalProperties = nil
	return schema
}

// schemaOf inlines everything, since some clients refuse a whole tool list over one reference. A mapper may cut a type short.
func schemaOf(t reflect.Type, mapper func(reflect.Type) *jsonschema.Schema) *jsonschema.Schema {
	schema := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true, Mapper: mapper}).ReflectFromType(t)
	schema.Version = ""
	return schema
}

// resultSchemas offers each result's whole schema by its tool's name, for the programs that want it.
func resultSchemas() server.ServerResource {
	const uri, mimeType = "schema://kafka-lag/results.json", "application/json"
	resource := mcp.NewResource(uri, "result-schemas", mcp.WithMIMEType(mimeType),
		mcp.WithResourceDescription("The whole JSON Schema of each tool's result."))
	return server.ServerResource{Resource: resource, Handler: func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		schemas := map[string]*jsonschema.Schema{}
		for _, job := range app.Jobs {
			schemas[job.Name] = schemaOf(job.Result, nil)
		}
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: mimeType, Text: string(mustJSON(schemas))}}, nil
	}}
}
