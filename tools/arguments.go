package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"kafkalag/internal/text/quote"
)

// decodeArguments checks raw against the schema and fills args. Unlike the library's validator, it names the
// valid arguments, and forgives what models often send: a quoted number, truth value or list, a lone string for a list, or null for "not given".
func decodeArguments(schema *jsonschema.Schema, raw any, args any) error {
	var given map[string]any
	if err := json.Unmarshal(mustJSON(raw), &given); err != nil {
		return errors.New("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property, known := schema.Properties.Get(name)
		if !known {
			return fmt.Errorf("there is no argument %s; this tool takes %s", quote.Name(name), strings.Join(slices.Collect(schema.Properties.KeysFromOldest()), ", "))
		}
		if given[name] == nil || given[name] == "" {
			delete(given, name)
			continue
		}
		value, err := conform(property, given[name])
		if err != nil {
			return fmt.Errorf("%s must be %w", name, err)
		}
		given[name] = value
	}
	for _, name := range schema.Required {
		if _, found := given[name]; !found {
			property, _ := schema.Properties.Get(name)
			return fmt.Errorf("the argument %s is required: %s", name, property.Description)
		}
	}
	return json.Unmarshal(mustJSON(given), args)
}

// conform gives value in the property's type. Its error says what is expected.
func conform(property *jsonschema.Schema, value any) (any, error) {
	switch property.Type {
	case "boolean":
		truth, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return nil, errors.New("true or false")
		}
		return truth, nil
	case "array":
		return conformList(value)
	case "integer", "number":
		return conformNumber(property, fmt.Sprint(value))
	}
	if _, isText := value.(string); !isText {
		return nil, errors.New("a string")
	}
	if len(property.Enum) > 0 && !slices.Contains(property.Enum, value) {
		return nil, fmt.Errorf("one of %s", mustJSON(property.Enum))
	}
	return value, nil
}

// conformList relies on every list being one of strings. It leaves out blank ones.
func conformList(value any) (any, error) {
	var list []string
	text, lone := value.(string)
	if !lone {
		text = string(mustJSON(value))
	}
	if err := json.Unmarshal([]byte(text), &list); err != nil && !lone {
		return nil, errors.New("a list of strings")
	} else if err != nil {
		list = []string{text}
	}
	return slices.DeleteFunc(list, func(item string) bool { return item == "" }), nil
}

// conformNumber relies on every numeric argument having both bounds, which a test checks.
func conformNumber(property *jsonschema.Schema, text string) (any, error) {
	low, _ := property.Minimum.Float64()
	high, _ := property.Maximum.Float64()
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	whole := property.Type == "integer"
	switch inRange := err == nil && n >= low && n <= high; {
	case whole && (!inRange || n != math.Trunc(n)):
		return nil, fmt.Errorf("a whole number from %s to %s", property.Minimum, property.Maximum)
	case !inRange:
		return nil, fmt.Errorf("a number from %s to %s", property.Minimum, property.Maximum)
	}
	return n, nil
}
