package terminal

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// barCells leaves room for a partition's name, its numbers and its owner.
const barCells = 16

// bar shows a share from 0 to 1 in eighths of a cell. Any share above 0 shows.
func bar(share float64) string {
	eighths := int(math.Ceil(share * barCells * 8))
	text := strings.Repeat("█", eighths/8)
	if rest := eighths % 8; rest > 0 {
		text += string([]rune("▏▎▍▌▋▊▉")[rest-1])
	}
	return text
}

// chart draws lag above rebalances, on one axis of time. Where either is not known, its row is dotted.
func (p *page) chart(title string, c *render.Chart, colour style) {
	if c == nil {
		return
	}
	p.gap()
	const totalCells = 15 // for what stands to the right of a row
	size := p.width - cells(label("").text) - totalCells
	if len(c.Lag) > 0 {
		low, high := c.Range()
		scale := strings.Join(slices.Compact([]string{render.Short(low), render.Short(high)}), "–")
		p.line(label(title), span{sparkline(c, size), colour}, span{" " + scale, plain})
	}
	if !c.Known.IsZero() {
		total := render.Short(int64(c.Count)) + " in " + words.Duration(c.To.Sub(c.Known).Round(time.Second))
		if c.AtLeast {
			total = "≥" + total
		}
		p.line(slices.Concat([]span{label("Rebalances")}, rebalances(c, size), []span{{shorten(" "+total, totalCells), plain}})...)
	}
	if len(c.Episodes) > 0 {
		p.line(label("Episodes"), span{episodes(c, size), red})
	}
	from, to := words.Duration(c.To.Sub(c.From).Round(time.Second))+" earlier", strings.TrimSpace(c.Format(c.To, "15:04:05 ")+c.Zone)
	p.line(label(""), span{from + spaces(size-cells(from)-cells(to)) + to, faint})
}

func cellOf(position float64, size int) int { return int(math.Round(position * float64(size-1))) }

// sparkline spans the least lag to the greatest. It joins the measured points by straight lines, except across a gap.
func sparkline(c *render.Chart, size int) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	low, high := c.Range()
	top := int64(len(levels) - 1)
	floor, height := float64(low), float64(max(high-low, top)) // a level is at least one record, so that a lag of 1 is no mountain
	if low == high && low > top {
		floor -= height / 2 // a steady lag must not look like none
	}
	level := func(lag float64) rune {
		return levels[int(min(float64(top), max(0, math.Round((lag-floor)/height*float64(top)))))]
	}
	row := slices.Repeat([]rune{'·'}, size) // which sorts below every level
	for i, to := range c.Lag {
		last := cellOf(c.Position(to.At), size)
		row[last] = max(row[last], level(float64(to.Lag))) // of the points in one cell the highest shows, so that no peak is lost
		if i == 0 || to.AfterGap {
			continue
		}
		from := c.Lag[i-1]
		first := cellOf(c.Position(from.At), size)
		for cell := first + 1; cell < last; cell++ {
			row[cell] = level(float64(from.Lag) + float64(to.Lag-from.Lag)*float64(cell-first)/float64(last-first))
		}
	}
	return string(row)
}

// episodes draws each as a bar that begins with its number.
func episodes(c *render.Chart, size int) string {
	row := []rune(spaces(size))
	for _, e := range c.Episodes {
		bar := row[cellOf(c.Position(e.From), size) : cellOf(c.Position(e.To), size)+1]
		copy(bar, slices.Repeat([]rune{'━'}, len(bar)))
		if number := []rune(strconv.Itoa(e.Number)); len(number) <= len(bar) {
			copy(bar, number)
		}
	}
	return string(row)
}

var (
	rebalanceMark = span{"●", yellow}
	emptiedMark   = span{"○", red}
)

func rebalances(c *render.Chart, size int) []span {
	marks := make([]span, size)
	for cell := range marks {
		if marks[cell] = (span{"─", faint}); cell < cellOf(c.Position(c.Known), size) {
			marks[cell].text = "·"
		}
	}
	for _, r := range c.Rebalances {
		if cell := cellOf(c.Position(r.At), size); r.Members > 0 {
			marks[cell] = rebalanceMark
		} else if marks[cell] != rebalanceMark {
			marks[cell] = emptiedMark
		}
	}
	joined := marks[:1:1]
	for _, mark := range marks[1:] {
		if last := &joined[len(joined)-1]; last.style == mark.style {
			last.text += mark.text
		} else {
			joined = append(joined, mark)
		}
	}
	return joined
}
