package scenario

import (
	"math"
	"reflect"
	"time"
)

// Stretched is the same story with every time multiplied by a factor, and every rate divided by it.
func (s Scenario) Stretched(factor float64) Scenario {
	s = scaledCopy(reflect.ValueOf(s), factor).Interface().(Scenario)
	for i := range s.Topics {
		s.Topics[i].Producer.Rate /= factor
	}
	s.Work.SinkRate /= factor
	return s
}

// Multiplied is the same story with so many times the records, each so many times as quick. Batches take as long as before.
func (s Scenario) Multiplied(factor int) Scenario {
	s = s.Clone()
	for i := range s.Topics {
		s.Topics[i].Producer.Rate *= float64(factor)
	}
	s.Client.MaxPollRecords *= factor
	s.Client.FetchRecords *= factor
	s.Work.PerRecord /= time.Duration(factor)
	s.Work.SinkRate *= float64(factor)
	if s.Work.SlowRecords != nil {
		s.Work.SlowRecords.OneIn *= float64(factor)
	}
	if s.Work.Seek != nil {
		s.Work.Seek.Records *= int64(factor)
	}
	return s
}

// Clone is a copy that shares nothing.
func (s Scenario) Clone() Scenario { return s.Stretched(1) }

// scaledCopy copies a value deeply and multiplies its durations. Reflection keeps a new field from being forgotten.
func scaledCopy(v reflect.Value, factor float64) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	switch {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[time.Duration]():
		out.SetInt(int64(math.Round(float64(v.Int()) * factor)))
	case v.Kind() == reflect.Pointer:
		out.Set(scaledCopy(v.Elem(), factor).Addr())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			out.Field(i).Set(scaledCopy(v.Field(i), factor))
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			out.Set(reflect.Append(out, scaledCopy(v.Index(i), factor)))
		}
	default:
		out.Set(v)
	}
	return out
}
