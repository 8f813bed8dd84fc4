// Package render holds what the terminal and the HTML report both show of a result, and no layout.
package render

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"kafkalag/internal/text/quote"
	"kafkalag/internal/text/words"
)

// Unknown is shown in place of a number that could not be read.
const Unknown = "unknown"

// Number groups the thousands.
func Number[N int | int64](n *N) string {
	if n == nil {
		return Unknown
	}
	return humanize.Comma(int64(*n))
}

// Short keeps three digits, for a chart: "54.3k".
func Short(n int64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(float64(n), 'g', 3, 64), 64)
	value, prefix := humanize.ComputeSI(rounded)
	return humanize.Ftoa(value) + prefix
}

// Seconds says a time as a person would. It caps one that is past what a Duration holds.
func Seconds[N int64 | float64](seconds N) string {
	const century = 100 * 365 * 24 * 3600
	return words.Duration(time.Duration(min(float64(seconds), century) * float64(time.Second)))
}

// Printable spells out control and invisible characters, as quote.Text does, but cuts nothing.
func Printable(s string) string {
	return SpellOut(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// SpellOut replaces the characters that are unwanted by their escapes.
func SpellOut(s string, unwanted func(rune) bool) string {
	var b strings.Builder
	for _, r := range s {
		if unwanted(r) {
			b.WriteString(quote.Text(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
