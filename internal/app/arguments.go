package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/ref"
)

// An Argument is one field of a job's arguments, as its type and its tags describe it.
type Argument struct {
	Name     ref.Argument
	Type     Type
	Required bool
	// Help is a sentence or two. Value stands for the value in a usage line.
	Help, Value string
	// Min and Max bound a number. Choices, if there are any, bound a string.
	Min, Max float64
	Choices  []string

	field []int
}

// A Type is named as in JSON Schema.
type Type string

// The types. A list is one of strings.
const (
	String  Type = "string"
	Boolean Type = "boolean"
	Integer Type = "integer"
	Number  Type = "number"
	List    Type = "array"
)

// A choice is a string with a fixed set of values.
type choice interface{ choices() []string }

func argumentsOf(args reflect.Type) (all []Argument) {
	types := map[reflect.Kind]Type{reflect.String: String, reflect.Bool: Boolean, reflect.Int: Integer, reflect.Pointer: Integer, reflect.Float64: Number, reflect.Slice: List}
	for _, field := range reflect.VisibleFields(args) {
		if field.Anonymous {
			continue
		}
		name, option, _ := strings.Cut(field.Tag.Get("arg"), ",")
		a := Argument{Name: ref.Argument(name), Type: types[field.Type.Kind()], Required: option == "required", Help: field.Tag.Get("help"), Value: field.Tag.Get("value"), field: field.Index}
		a.Min, _ = strconv.ParseFloat(field.Tag.Get("min"), 64)
		a.Max, _ = strconv.ParseFloat(field.Tag.Get("max"), 64)
		if c, isChoice := reflect.TypeAssert[choice](reflect.Zero(field.Type)); isChoice {
			a.Choices = c.choices()
		}
		all = append(all, a)
	}
	return all
}

// IsPath reports whether the value is a path, or a list of them.
func (a Argument) IsPath() bool { return a.Value == "FILE" || a.Value == "PATH" }

// Range gives the bounds of a number: "0 to 40".
func (a Argument) Range() string {
	return strconv.FormatFloat(a.Min, 'f', -1, 64) + " to " + strconv.FormatFloat(a.Max, 'f', -1, 64)
}

// check gives each value in its argument's type. Unlike a schema validator, it names the valid arguments, and forgives what
// models often send: a quoted number, boolean or list, a lone string for a list, or null for "not given".
func (f function) check(given map[string]any) (map[ref.Argument]any, error) {
	var names []string
	for _, a := range f.Arguments {
		names = append(names, string(a.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no argument %s; this tool takes %s", quote.Name(name), strings.Join(names, ", "))
		}
	}
	values := map[ref.Argument]any{}
	for _, a := range f.Arguments {
		var err error
		switch value := given[string(a.Name)]; {
		case a.Name != pastedText && oversized(value):
			return nil, ref.Errorf("%s is over the limit of %d KB for one value", a.Name, longestValue>>10)
		case value != nil && value != "":
			if values[a.Name], err = a.conform(value); err != nil {
				return nil, ref.Errorf("%s must be %w", a.Name, err)
			}
		case a.Required:
			return nil, ref.Errorf("the argument %s is required: %s", a.Name, a.Help)
		}
	}
	return values, nil
}

const (
	// longestValue is twice the longest id that Kafka can store, and well above any path.
	longestValue = 64 << 10
	// pastedText is streamed as a file is, and so is bounded only by whatever carries it.
	pastedText ref.Argument = "text"
)

func oversized(value any) bool {
	switch value := value.(type) {
	case string:
		return len(value) > longestValue
	case []any:
		return slices.ContainsFunc(value, oversized)
	}
	return false
}

// fill sets the fields of args to the values that check gave.
func (f function) fill(args any, values map[ref.Argument]any) {
	for _, a := range f.Arguments {
		if value, given := values[a.Name]; given {
			field := reflect.ValueOf(args).Elem().FieldByIndex(a.field)
			if field.Kind() == reflect.Pointer {
				field.Set(reflect.New(field.Type().Elem()))
				field = field.Elem()
			}
			field.Set(reflect.ValueOf(value).Convert(field.Type()))
		}
	}
}

// conform's error says what is expected.
func (a Argument) conform(value any) (any, error) {
	switch a.Type {
	case Boolean:
		truth, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return nil, errors.New("true or false")
		}
		return truth, nil
	case List:
		list, err := listOf(value)
		return slices.DeleteFunc(list, func(item string) bool { return item == "" }), err
	case Integer, Number:
		return a.number(fmt.Sprint(value))
	}
	text, isText := value.(string)
	if !isText {
		return nil, errors.New("a string")
	}
	if len(a.Choices) > 0 && !slices.Contains(a.Choices, text) {
		return nil, fmt.Errorf(`one of "%s"`, strings.Join(a.Choices, `", "`))
	}
	return text, nil
}

var errNoList = errors.New("a list of strings")

func listOf(value any) (list []string, err error) {
	switch value := value.(type) {
	case []string:
		return slices.Clone(value), nil
	case string:
		if json.Unmarshal([]byte(value), &list) != nil {
			list = []string{value}
		}
		return list, nil
	case []any:
		for _, item := range value {
			text, isText := item.(string)
			if !isText && item != nil {
				return nil, errNoList
			}
			list = append(list, text)
		}
		return list, nil
	}
	return nil, errNoList
}

func (a Argument) number(text string) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch inRange := err == nil && n >= a.Min && n <= a.Max; {
	case a.Type == Integer && (!inRange || n != math.Trunc(n)):
		return 0, errors.New("a whole number from " + a.Range())
	case !inRange:
		return 0, errors.New("a number from " + a.Range())
	}
	return n, nil
}
