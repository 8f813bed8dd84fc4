package capture

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kafkalag/internal/observation"
)

// filled gives a T with a value of its own in every field, and one element in every list and map.
func filled[T any](t *testing.T) *T {
	count := 0
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		count++
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(time.Date(2026, 1, 1, 12, 0, count, 0, time.UTC)))
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Map:
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.Zero(v.Type().Key()), reflect.Zero(v.Type().Elem()))
		case v.Kind() == reflect.String:
			v.SetString(fmt.Sprint("text", count))
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.CanInt():
			v.SetInt(int64(count))
		case v.CanFloat():
			v.SetFloat(float64(count) + 0.5)
		default:
			t.Fatalf("cannot fill a %s", v.Type())
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

func TestEveryFieldOfAnObservationIsCarried(t *testing.T) {
	want := filled[observation.Observation](t)
	data, err := Encode(want, "test")
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	// These come from other files, which are handed over beside a capture.
	want.Pastes, want.Logs, want.Threads, want.Metrics, want.Connector = nil, nil, nil, nil, nil
	want.Pods = nil
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(observation.Gap{}, "Others")); diff != "" {
		t.Errorf("add what is lost to wire.go:\n%s", diff)
	}
}

func TestEveryFieldOfAFileIsRead(t *testing.T) {
	want := filled[observed](t)
	embedded := cmp.Exporter(func(reflect.Type) bool { return true })
	if diff := cmp.Diff(want, toWire(fromWire(want)), embedded); diff != "" {
		t.Errorf("give what is lost its new Go name in wire.go, or convert it in convert.go:\n%s", diff)
	}
}
