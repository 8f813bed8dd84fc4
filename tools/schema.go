package tools

import (
	"encoding/json"
	"strconv"

	"github.com/invopop/jsonschema"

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

// outputSchema inlines everything, since some clients refuse a whole tool list over one reference.
func outputSchema(job app.Job) *jsonschema.Schema {
	schema := (&jsonschema.Reflector{DoNotReference: true, Anonymous: true}).ReflectFromType(job.Result)
	schema.Version = ""
	return schema
}
