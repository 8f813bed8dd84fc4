package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/measure"
	"kafkalag/internal/list"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// oddSize is how many times larger or smaller than any record before it a record must be to stand out.
const oddSize = 10

// deadLetter is the only way in which a record is ever skipped.
var deadLetter = Remedy{
	Action: "If the consumer's log or the record's format shows a bad record, " +
		"make the service send it to a dead-letter topic after a few failures and keep consuming. Test that path.",
	Cost: "That record is handled later, and out of order.",
}

// deadLetterOf is in the terms of the members' framework, where they show it.
func deadLetterOf(g Group) Remedy {
	if g.Kind.ID == observation.KafkaStreams {
		return streamsDeadLetter
	}
	return deadLetter
}

// shapesOf asks for the shapes of the records around frozen commits.
func shapesOf(frozen []*measure.Partition) observation.Needs {
	return observation.Needs{Records: measure.IDs(firstFew(frozen))}
}

// oddityOn says how the record at a commit differs from those before it, and never what it holds.
func oddityOn(g Group, p *measure.Partition) (difference string, telling bool) {
	if i := slices.IndexFunc(g.Details.Records, func(s observation.RecordSample) bool { return s.PartitionID == p.PartitionID }); i >= 0 {
		return oddity(g.Details.Records[i], p.Position)
	}
	return "", false
}

// hasOddRecord reports whether one of those records could well break its reader.
func hasOddRecord(g Group, frozen []*measure.Partition) bool {
	return list.Any(frozen, func(p *measure.Partition) bool { _, telling := oddityOn(g, p); return telling })
}

func noteOddRecords(g Group, f *Finding, frozen []*measure.Partition) {
	for _, p := range frozen {
		if difference, _ := oddityOn(g, p); difference != "" {
			f.note("On %s, %s.", nameOf(p), difference)
		}
	}
}

// oddity describes the first record from offset on that is unlike all before that offset, or is blank.
// Another codec is mentioned only for want of more, and is not telling: producers skip compression that does not pay.
func oddity(s observation.RecordSample, offset int64) (difference string, telling bool) {
	before := list.Filter(s.Shapes, func(shape observation.Shape) bool { return shape.Offset < offset })
	if len(before) == 0 {
		return "", false
	}
	usual := before[len(before)-1]
	for _, shape := range s.Shapes[len(before):] {
		unlike := func(alike func(observation.Shape) bool) bool { return !slices.ContainsFunc(before, alike) }
		contrast := func(is, were string) string {
			return fmt.Sprintf("the record at offset %d is %s, but the %d records before the committed offset are %s",
				shape.Offset, is, len(before), were)
		}
		switch {
		case unlike(func(b observation.Shape) bool { return b.Framing == shape.Framing }):
			return contrast(shape.Framing, usual.Framing), true
		case unlike(func(b observation.Shape) bool {
			return shape.Bytes <= oddSize*b.Bytes && b.Bytes <= oddSize*shape.Bytes
		}):
			return contrast(words.Count(shape.Bytes, "byte"), "about "+words.Count(usual.Bytes, "byte")), true
		case difference == "" && unlike(func(b observation.Shape) bool { return b.Codec == shape.Codec }):
			difference = contrast(shape.Codec, usual.Codec)
		}
	}
	return difference, false
}
