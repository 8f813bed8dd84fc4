package capture

import (
	"reflect"
	"strings"
	"sync"
	"unicode"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/quote"
)

// toWire and fromWire are where a field is converted by hand, once the observation holds it in another shape than the file.
func toWire(o *observation.Observation) *observed { return convert[observed](o) }

func fromWire(w *observed) *observation.Observation { return convert[observation.Observation](w) }

func convert[To, From any](from *From) *To {
	to := new(To)
	copyByName(reflect.ValueOf(to).Elem(), reflect.ValueOf(from).Elem())
	return to
}

// copyByName copies the fields that have the same name on both sides, at any depth.
func copyByName(to, from reflect.Value) {
	switch kind := from.Kind(); {
	case to.Type() == from.Type():
		to.Set(from)
	case kind == reflect.Struct:
		for _, field := range sharedFields(to.Type(), from.Type()) {
			copyByName(to.FieldByIndex(field.to), from.FieldByIndex(field.from))
		}
	case from.IsZero():
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		copyByName(to.Elem(), from.Elem())
	case kind == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyByName(to.Index(i), from.Index(i))
		}
	default:
		to.Set(from.Convert(to.Type()))
	}
}

// A sharedField is the index of one name in two structs.
type sharedField struct{ to, from []int }

// sharedFieldsByTypes saves looking up names for each of a million commits.
var sharedFieldsByTypes sync.Map

func sharedFields(to, from reflect.Type) []sharedField {
	types := [2]reflect.Type{to, from}
	if known, found := sharedFieldsByTypes.Load(types); found {
		return known.([]sharedField)
	}
	var shared []sharedField
	for _, field := range reflect.VisibleFields(to) {
		if other, found := from.FieldByName(field.Name); found && !field.Anonymous {
			shared = append(shared, sharedField{field.Index, other.Index})
		}
	}
	sharedFieldsByTypes.Store(types, shared)
	return shared
}

// A sentence is text that the rules print as the program's own, where they would quote a name. In a file it is other people's text.
type sentence string

// longestSentence is far above any that the program writes.
const longestSentence = 2000

func (s *sentence) UnmarshalText(data []byte) error {
	text := string(data)
	if len(text) > longestSentence || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		text = quote.Text(text)
	}
	*s = sentence(text)
	return nil
}
