package json

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	parser  parser
	walker  walker
	columns []column
	// The batch starts at the row first of the block, and unsure has a bit for each of its rows that is the parser's.
	first  int
	unsure uint64

	// at is the place of the current row in the batch, and text is what its spans are in.
	at      int
	text    string
	flawed  bool
	scratch []byte

	reader *Reader
	block  *engine.Block
	chunk  chunk
	// watched is the file whose keys the parser knows, under other_columns.
	watched *source
	// rows are those of the block.
	rows []record
	// owners has an entry for each, if they are nested.
	owners   []owner
	families families
}

// column is a field, and what Read may take for granted.
type column struct {
	// direct is the set of kinds of value for which what the fast path reads is the field's value.
	direct uint8
	slot   int
	// A parent's field is at an index among those of a level, which lies at a depth. That of a row has no level.
	level        *level
	index, depth int
	typed        *cells.Field
	*cells.Field
}

func (col *column) isDirect(is kind) bool { return col.direct>>(is&7)&1 != 0 }

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b, parser: *newParser(r.paths), chunk: r.newChunk()}
	c.walker = newWalker(&c.parser)
	t, counts := c.chunk.tree, make([]int, len(r.shape.levels))
	for i, place := range r.shape.columns {
		f := &r.fields[i]
		col := column{direct: directKinds(f, b), slot: r.shape.slotOf(i), typed: &r.typed[i], Field: f}
		if depth := place.Level; depth < len(r.shape.path) {
			col.level, col.index, col.depth = t.levels[depth], counts[depth], depth
			counts[depth]++
		}
		c.columns = append(c.columns, col)
	}
	r.cursors = append(r.cursors, c)
	r.chunks.Attach(b, &c.chunk.Chunk, &c.chunk, func() {
		c.rows = c.chunk.records[c.chunk.FirstRow:][:b.Rows]
		if t != nil {
			c.owners = t.owners[c.chunk.FirstRow:][:b.Rows]
		}
		c.watchOthers()
	})
	if t != nil {
		b.OnCommit(r.step, c.countEmpties)
	}
	in := format.NewInput(b, r.options.Fields, c)
	in.FillFrom(c.chunk.Constants)
	return in
}

func directKinds(f *cells.Field, b *engine.Block) uint8 {
	switch kind := f.Type.Kind; {
	case kind == spec.String || kind == spec.Bool:
		if f.NullIf != nil || f.Trim != spec.TrimBare && f.Trim != spec.TrimNone {
			return 0
		}
		if f.AsJSON {
			return 1<<number | 1<<other
		}
		if kind == spec.Bool {
			return 1<<plainString | 1<<number | 1<<other
		}
		return 1<<plainString | 1<<escapedString | 1<<number | 1<<other
	case !f.Direct():
		return 0
	case f.IsTime():
		return 1 << plainString
	case f.Plain() && (kind == spec.Int || f.Point() == '.' && f.Unseen(b) == 0):
		return 1<<number | 1<<plainString
	}
	return 1 << number
}

func (c *cursor) MoveTo(row int) {
	c.at, c.text, c.flawed = row-c.first, c.walker.text, false
	if !c.isParsed() {
		return
	}
	p := &c.parser
	if c.owners != nil && c.owners[row].flaw != 0 {
		clear(p.values)
		c.refuse(c.chunk.tree.flaws[c.owners[row].flaw-1])
		return
	}
	c.text = c.chunk.text(c.rows[row])
	if !p.check(c.text) {
		c.refuse(flaw{code: p.flaw.code, problem: p.problem(&c.block.Text)})
	}
	if len(p.others) > 0 {
		c.noteOthers(row)
	}
}

func (c *cursor) isParsed() bool { return c.unsure>>c.at&1 != 0 }

// valueOf returns a field of the current row, and the text that it is in.
func (c *cursor) valueOf(col *column) (string, span) {
	switch {
	case col.level != nil:
		return value.View(col.level.text), col.inherited(c.chunk.tree.ancestor(c.owners[c.first+c.at], col.depth))
	case c.isParsed():
		return c.text, c.parser.values[col.slot]
	}
	return c.text, c.walker.valueAt(&c.walker.strips[col.slot], c.at)
}

func (c *cursor) refuse(f flaw) {
	c.flawed = true
	c.block.FaultIn("", f.code, f.problem)
	c.block.Seal()
}

// content returns the text of a value, and reports false if it is a string that holds half a character.
func (c *cursor) content(text string, v span) (_ string, whole bool) {
	text = text[v.start:v.end]
	if v.kind != escapedString {
		return text, true
	}
	c.scratch, whole = appendUnescaped(c.scratch[:0], text)
	return c.block.Text.Copy(c.scratch), whole
}

// Read gives a string field any other value as its JSON text.
func (c *cursor) Read(k int, into *format.Column, at int) {
	col := &c.columns[k]
	text, v := c.valueOf(col)
	if !c.flawed && c.readUsual(col, text, v, into, at) {
		return
	}
	into.Clear(at)
	switch {
	case c.flawed:
	case v.kind > null:
		c.readUnusual(col, text, v, into, at)
	case col.Required || col.Default != nil:
		col.Read(c.block, cells.Cell{}, into, at)
	}
}

// readUsual notes no fault. It reports whether it has read the value, and may spoil the place if not.
func (c *cursor) readUsual(col *column, text string, v span, into *format.Column, at int) (ok bool) {
	switch {
	case !col.isDirect(v.kind):
		return false
	case into.Kind != format.String:
		return col.ReadUsual(text[v.start:v.end], '.', 0, into, at)
	}
	into.Texts[at], ok = c.content(text, v)
	into.SetNull(at, false)
	return ok
}

func (c *cursor) readUnusual(col *column, record string, v span, into *format.Column, at int) {
	text, whole := c.content(record, v)
	switch {
	case !whole:
		c.block.Fault(col.Name, badEncoding, text, "has an escape that is half of a character")
		return
	case slices.Contains(col.NullIf, text):
	case v.kind == notFinite:
		c.block.Fault(col.Name, badJSON, text, notFiniteProblem(text))
		return
	case col.AsJSON && v.kind <= escapedString:
		text = record[v.start-1 : v.end+1]
	case v.kind == number && col.IsNumber():
		col.typed.Read(c.block, cells.Exact(text), into, at)
		return
	case col.IsNumber() && col.ReadUsual(text, col.Point(), col.Unseen(c.block), into, at):
		return
	}
	col.Read(c.block, cells.Exact(text), into, at)
	col.direct = directKinds(col.Field, c.block) // its decimal point may now be sure
}

func notFiniteProblem(text string) string {
	if text[0] == '{' || text[0] == '[' {
		return "holds NaN or Infinity, which JSON lacks; " +
			"read its members as fields of their own, and list those words in null_if"
	}
	return "is no number in JSON; to read it as a null, list it in null_if"
}

// Text returns a value as it was, without its quotes. Of a malformed record it gives the values before the flaw.
func (c *cursor) Text(k int) (string, bool) {
	record, v := c.valueOf(&c.columns[k])
	if v.kind <= null {
		return "", true
	}
	text, _ := c.content(record, v)
	return text, false
}

func (c *cursor) File() string { return c.chunk.File() }

// Line returns the line on which a row of the block starts. The file's first is 1.
func (c *cursor) Line(row int) int64 {
	return c.chunk.Line + int64(c.rows[row].line)
}

// Record returns the raw text of a row of the block.
func (c *cursor) Record(row int) string { return c.chunk.text(c.rows[row]) }

// Header returns "": JSON has none.
func (c *cursor) Header() string { return "" }
