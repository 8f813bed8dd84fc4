package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/app"
	"kafkalag/internal/observation"
	"kafkalag/internal/render"
	"kafkalag/internal/text/words"
)

// value sets an unknown one apart from the numbers around it.
func value(text string, st style) span {
	if text == "" || text == render.Unknown {
		return span{render.Unknown, faint}
	}
	return span{text, st}
}

func (p *page) groups(g *app.Groups) {
	p.paragraph(span{}, span{g.Summary, bold})
	if len(g.SharedCauses) > 0 {
		p.heading("Shared causes")
	}
	for _, cause := range g.SharedCauses {
		p.paragraph(alert, span{cause.Message, plain})
	}
	columns := []column{{"GROUP", name}, {"STATUS", word}, {"LAG", number}, {"MEMBERS", number}, {"STATE", word}, {"TOPICS", name}}
	onTopic := slices.ContainsFunc(g.Groups, func(group app.GroupRow) bool { return group.TopicLag != nil })
	if onTopic {
		columns = slices.Insert(columns[:len(columns)-1], 3, column{"ON TOPIC", number})
	}
	var rows []row
	for i, group := range g.Groups {
		r := row{cells: []span{
			{group.Group, plain}, value(string(group.Status), bold+colourOf(group.Status)), value(render.Number(group.TotalLag), plain),
			value(render.Number(group.MemberCount), plain), value(group.State, plain), {topicsOf(group), faint},
		}}
		if onTopic {
			r.cells = slices.Insert(r.cells, 3, value(render.Number(group.TopicLag), bold))
		}
		if group.Abandoned {
			r.cells[1] = span{"abandoned", faint}
		}
		if i == 0 && group.Finding != "" && strings.Contains(g.Summary, group.Attention) {
			group.Attention = ""
		}
		if concern := strings.Trim(group.Finding+": "+group.Attention, ": "); concern != "" {
			r.notes = append(r.notes, span{concern, faint})
		}
		if group.TotalLag != nil && group.UnknownPartitions > 0 {
			r.cells[2].text = "≥" + r.cells[2].text
		}
		rows = append(rows, r)
	}
	p.gap()
	p.table(columns, rows)
	p.closing(g.LeftOut, g.Skipped)
}

// topicsOf gives "orders +2", since a row has room for one name.
func topicsOf(group app.GroupRow) string {
	switch count := max(len(group.Topics), group.TopicCount); {
	case len(group.Topics) == 0:
		return "-"
	case count > 1:
		return group.Topics[0] + " +" + words.Number(count-1)
	}
	return group.Topics[0]
}

func (p *page) description(d *app.Description) {
	p.paragraph(span{}, span{d.Summary, bold})
	p.gap()
	if c := d.Coordinator; c != nil {
		p.figure("Coordinator", fmt.Sprint("broker ", c.ID), "at "+c.Address)
	}
	p.figure("Assignor", d.Assignor, "")
	if d.Epoch != nil {
		p.figure("Epoch", fmt.Sprint(*d.Epoch), "")
	}
	p.figure("Likely client", d.LikelyClient, "")
	var rows []row
	for _, m := range d.Members {
		r := row{cells: []span{
			{cmp.Or(m.ClientID, m.MemberID), plain}, value(strings.TrimPrefix(m.Host, "/"), plain), value(render.Number(m.PartitionCount), plain),
			timeout(m.SessionTimeoutMs), timeout(m.RebalanceTimeoutMs),
		}}
		if m.InstanceID != "" {
			r.notes = append(r.notes, span{"static id " + m.InstanceID, faint})
		}
		for _, a := range m.Assignments {
			r.notes = append(r.notes, span{a.Topic + ": " + ranges(a), faint})
		}
		rows = append(rows, r)
	}
	p.gap()
	p.table([]column{{"CLIENT", name}, {"HOST", name}, {"PARTITIONS", number}, {"SESSION", number}, {"MAX POLL", number}}, rows)
	p.closing(d.LeftOut, d.Skipped)
}

func timeout(ms int64) span {
	if ms == 0 {
		return value(render.Unknown, plain)
	}
	return span{render.Seconds(float64(ms) / 1000), plain}
}

// ranges gives "0-3, 7".
func ranges(a observation.Assignment) string {
	var runs []string
	for rest := slices.Sorted(slices.Values(a.Partitions)); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[n-1]+1 {
			n++
		}
		runs = append(runs, strings.Join(slices.Compact([]string{fmt.Sprint(rest[0]), fmt.Sprint(rest[n-1])}), "-"))
		rest = rest[n:]
	}
	return strings.Join(runs, ", ")
}

func (p *page) lag(l *app.Lag) {
	p.paragraph(span{}, span{l.Summary, bold})
	p.partitions(render.Partitions(l.Partitions), cyan, true)
	if len(l.Unsubscribed) > 0 {
		p.heading("No longer read")
	}
	for _, t := range l.Unsubscribed {
		p.paragraph(indent, span{t.Topic + ":", plain}, span{"lag " + render.Number(t.Lag) + " on " + words.Count(t.Partitions, "partition"), faint})
	}
	p.closing(l.LeftOut, l.Skipped)
}

func (p *page) partitions(partitions []render.Partition, colour style, withCommits bool) {
	if len(partitions) == 0 {
		return
	}
	p.gap()
	nameOf := render.Partition.Name
	if topic := partitions[0].Topic; len(topic) > fewestCells && !slices.ContainsFunc(partitions, func(part render.Partition) bool { return part.Topic != topic }) {
		p.paragraph(indent, span{"Topic", faint}, span{topic, plain}) // once, to leave room for the rest
		nameOf = func(part render.Partition) string { return fmt.Sprint(part.Index) }
	}
	columns := []column{{"PARTITION", name}, {"LAG", number}, {"", word}, {"TIME LAG", number}}
	if withCommits {
		columns = append(columns, column{"COMMITTED", number})
	}
	if slices.ContainsFunc(partitions, func(part render.Partition) bool { return part.Owner != "" }) {
		columns = append(columns, column{"OWNER", name})
	}
	var rows []row
	for i, share := range render.Shares(partitions) {
		part := partitions[i]
		r := row{cells: []span{{nameOf(part), plain}, value(part.Records(), bold), {bar(share), colour}, value(part.Waited(), plain)}}
		if withCommits {
			r.cells = append(r.cells, commitOf(part))
		}
		r.cells = append(r.cells, span{cmp.Or(part.Owner, "-"), faint})
		for _, note := range part.Notes() {
			r.notes = append(r.notes, span{note, yellow})
		}
		rows = append(rows, r)
	}
	p.table(columns, rows)
}

// commitOf groups no digits, since an offset is for copying.
func commitOf(part render.Partition) span {
	switch {
	case part.Committed != nil:
		return span{strconv.FormatInt(*part.Committed, 10), plain}
	case part.Retained != nil:
		return span{"none", faint}
	}
	return value(render.Unknown, plain)
}
