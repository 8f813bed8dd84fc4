package rule

import (
	"fmt"
	"slices"

	"kafkalag/diagnose/model"
	"kafkalag/internal/observation"
	"kafkalag/internal/text/words"
)

// oddSize is how many times larger or smaller than any record before it a record must be to stand out.
const oddSize = 10

// deadLetter is the only way in which a record is ever skipped.
var deadLetter = Remedy{
	Action: "If the consumer's log or the record's format shows a bad record, make the service send it to a dead-letter topic after a few failures and keep consuming. Test that path.",
	Cost:   "That record is handled later, and out of order.",
}

// oddRecords says how the records at frozen commits differ from those before them, and never what they hold.
// It reports whether one of them could well break its reader.
func (q *inquiry) oddRecords(frozen []*model.Partition) (notes []string, telling bool) {
	q.needs.Records = append(q.needs.Records, model.IDs(firstFew(frozen))...)
	for _, p := range frozen {
		for _, sample := range model.Filter(q.Details.Records, func(s observation.RecordSample) bool { return s.PartitionID == p.PartitionID }) {
			if difference, tells := oddity(sample, p.Position()); difference != "" {
				notes, telling = append(notes, fmt.Sprintf("On %s, %s.", nameOf(p), difference)), telling || tells
			}
		}
	}
	return notes, telling
}

// oddity describes the first record from offset on that is unlike all before that offset, or is blank.
// Another codec is mentioned only for want of more, and is not telling: producers skip compression that does not pay.
func oddity(s observation.RecordSample, offset int64) (difference string, telling bool) {
	before := model.Filter(s.Shapes, func(shape observation.Shape) bool { return shape.Offset < offset })
	if len(before) == 0 {
		return "", false
	}
	usual := before[len(before)-1]
	for _, shape := range s.Shapes[len(before):] {
		unlike := func(alike func(observation.Shape) bool) bool { return !slices.ContainsFunc(before, alike) }
		contrast := func(is, were string) string {
			return fmt.Sprintf("the record at offset %d is %s, but the %d records before the committed offset are %s", shape.Offset, is, len(before), were)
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
