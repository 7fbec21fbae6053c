package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// joinTables makes one of those of the files, of which any but the first may be nil.
func (p *Pipeline) joinTables(tables []*table, byPosition bool) *table {
	s, t := p.source, tables[0]
	var alike []file
	for i, other := range tables {
		switch {
		case other == nil:
		case i == 0, (!byPosition || len(other.columns) == len(t.columns)) && t.join(other, p.reader != "read_json"):
			alike = append(alike, s.files[i])
		default:
			s.strangers = append(s.strangers, s.files[i].name())
		}
	}
	s.files = alike
	if !byPosition && (s.unseen > 0 || t.partial && p.reader == "read_json") {
		p.set("other_columns", "warn", note("the sample may not have shown every column"))
	}
	return t
}

// readTables drafts the fields from the table of each file.
func (p *Pipeline) readTables(tables []*table, byPosition bool) {
	t := p.joinTables(tables, byPosition)
	p.basis, t.zone = t.basis(), p.zone
	fields := slices.Repeat([]field{textField(remark{})}, len(t.columns))
	if !p.AsText {
		var marks []option
		fields, marks = t.guess()
		p.options = append(p.options, marks...)
	}
	var local []string
	for i, c := range t.columns {
		if fields[i].Type.Kind == spec.Timestamp && c.hasLocalTimes() {
			local = append(local, cmp.Or(c.label, c.name, fmt.Sprint("column ", i+1)))
		}
	}
	p.setZone(local)
	p.bindFields(t, fields, byPosition)
}

// setZone takes the columns whose times name no zone.
func (p *Pipeline) setZone(local []string) {
	if p.Timezone != "" {
		p.set("timezone", scalar(p.Timezone), remark{})
	} else if local != nil {
		const words = "the times of %s name no zone; if they are local, write theirs, such as Europe/Paris"
		p.set("timezone", "UTC", doubt(words, listSome(local)))
	}
}

// bindFields gives the field of each column its name, and what finds that column.
func (p *Pipeline) bindFields(t *table, fields []field, byPosition bool) {
	for i, c := range t.columns {
		f := fields[i]
		f.label = c.label
		if !byPosition {
			f.Column, f.Position, f.Optional = c.name, c.position, c.optional
		}
		if c.optional {
			f.remark = f.and(note("some files lack it"))
		}
		if !byPosition && c.name == "" {
			if c.position == 0 || c.cells != nil && strings.Join(c.cells, "") == "" {
				p.check("column %d is left out: it has no name, and no value that a field could read", i+1)
				continue
			}
			f.Column = " "
		}
		p.fields = append(p.fields, f)
	}
	p.nameFields(p.reader != "read_json")
}
