package parquet

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// assembled is a page of the texts that an assembly has made for one block.
type assembled struct {
	page
	bytes []byte
	ends  []int
	once  [format.Roles]sync.Once
}

// flaw is a fault of an assembled text.
type flaw struct{ code, problem string }

// assembler is a worker's state as it follows an [assembly].
//
// Its methods are told the repetition level that the next entry of each column must have, and so find any columns that
// disagree before they have left the slot.
type assembler struct {
	*assembly
	walkers []walker
	out     []byte
	scratch []byte
	// The text of the current slot is in out from start on, if it has been found.
	start int
	found bool
	flaw  flaw
	err   error
}

// assemble makes the values of so many slots, and returns the number before an error. With no holds, they are nulls.
func (a *assembler) assemble(into *assembled, b *binding, holds []hold, slots int) (done int, err error) {
	if cap(into.bytes) > 4*mostBlockBytes {
		into.bytes = nil
	}
	a.assembly, a.out, a.err, a.walkers = b.assembly, into.bytes[:0], nil, resize(a.walkers, len(holds))
	for i := range holds {
		a.walkers[i].start(&holds[i])
	}
	into.ends, into.flaws = into.ends[:0], nil
	into.Present.Reset(slots)
	for slot := range slots {
		a.start, a.found, a.flaw = len(a.out), false, flaw{}
		if len(holds) > 0 {
			a.takeSlot(b.level)
		}
		if a.err != nil {
			return slot, a.err
		}
		if a.flaw != (flaw{}) {
			into.flaws = append(into.flaws, make([]flaw, len(into.ends)-len(into.flaws))...)
			into.flaws, a.found = append(into.flaws, a.flaw), true
		}
		if into.Present.Append(uint64(value.BoolToInt(a.found)), 1); a.found {
			into.ends = append(into.ends, len(a.out))
		}
	}
	into.bytes, a.out = a.out, nil
	into.finish(b)
	return slots, nil
}

func (t *assembled) finish(b *binding) {
	t.Present.Finish()
	t.Texts = t.Texts[:0]
	start := 0
	for _, end := range t.ends {
		t.Texts, start = append(t.Texts, value.View(t.bytes[start:end])), end
	}
	t.once = [format.Roles]sync.Once{}
	t.binding, t.tested, t.ASCII, t.direct = b, &t.once, vector.ASCII(t.bytes), direct{}
	if t.flaws == nil {
		t.direct = t.convert()
	}
}

func (a *assembler) takeSlot(level int) {
	a.find(a.root, a.walkers[0].repetition())
	for i := range a.walkers {
		a.expect(a.walkers[i].repetition() <= level)
	}
	a.checkSize()
}

func (a *assembler) expect(holds bool) bool {
	if !holds && a.err == nil {
		a.err = errDisagree
	}
	return holds
}

func (a *assembler) checkSize() {
	if len(a.out)-a.start > inputs.MaxRecord && a.err == nil {
		a.err = errTooLong
	}
}

// another reports whether a list or a map goes on.
func (a *assembler) another(sh *shape) bool {
	a.checkSize()
	return a.walkers[sh.first].repetition() == sh.Lists && a.err == nil
}

// skip passes an entry of each column of a shape, and those after it whose repetition level is above some level.
func (a *assembler) skip(sh *shape, repetition, above int) {
	for i := sh.first; i < sh.end; i++ {
		w := &a.walkers[i]
		for more := a.expect(w.repetition() == repetition); more; more = w.repetition() > above {
			w.advance()
		}
	}
}

// find follows the picks to the field's value, and writes that.
func (a *assembler) find(sh *shape, repetition int) {
	definition := a.walkers[sh.first].definition()
	switch {
	case definition < sh.Defined, sh.pick != nil && definition == sh.Defined:
		a.skip(sh, repetition, endless)
	case sh.pick != nil:
		a.findAmong(sh, repetition)
	case a.json:
		a.found = true
		a.write(sh, repetition)
	default:
		a.found = true
		a.writeBare(sh, repetition)
	}
}

func (a *assembler) findAmong(sh *shape, repetition int) {
	inner, met := sh.members[len(sh.members)-1], false
	for i := 0; i == 0 || a.another(sh); i, repetition = i+1, sh.Lists {
		wanted := i == sh.pick.index
		if sh.Kind == pages.Map {
			key, has := a.key(sh.members[0], repetition, true)
			wanted = has && key == sh.pick.key
		}
		if wanted && met {
			a.flaw = flaw{"DUPLICATE_KEY", "is read from a map that has the key " + sh.pick.key + " twice"}
		}
		if wanted && !met {
			met = true
			a.find(inner, repetition)
		} else {
			a.skip(inner, repetition, sh.Lists)
		}
	}
}

// key returns the text of a map's key, which lasts until the next is asked for. Only if it is to be compared do bytes
// that are not marked as text stand for themselves.
func (a *assembler) key(sh *shape, repetition int, compared bool) (text string, has bool) {
	w, start := &a.walkers[sh.first], len(a.out)
	switch has = w.definition() >= sh.Defined; {
	case sh.Kind != pages.Leaf || !has:
		a.write(sh, repetition)
	case !a.expect(w.repetition() == repetition):
	case w.Meaning == pages.Text && (compared || !w.Bare):
		text = w.values.Texts[w.index()]
		w.advance()
		return text, true
	default:
		a.out = w.appendText(a.out, w.values, w.index())
		w.advance()
	}
	a.scratch, a.out = append(a.scratch[:0], a.out[start:]...), a.out[:start]
	return value.View(a.scratch), has
}

// writeBare writes a leaf that is not null as a column of its own would give it.
func (a *assembler) writeBare(sh *shape, repetition int) {
	w := &a.walkers[sh.first]
	switch {
	case !a.expect(w.repetition() == repetition):
		return
	case w.Meaning == pages.Text && !w.holdsBytes():
		a.out = append(a.out, w.values.Texts[w.index()]...)
	default:
		a.out = w.appendText(a.out, w.values, w.index())
	}
	w.advance()
}

// write writes a value as JSON.
func (a *assembler) write(sh *shape, repetition int) {
	w := &a.walkers[sh.first]
	switch definition := w.definition(); {
	case definition < sh.Defined:
		a.out = append(a.out, "null"...)
		a.skip(sh, repetition, endless)
	case sh.Kind == pages.Leaf:
		if a.expect(w.repetition() == repetition) {
			a.writeLeaf(w)
			w.advance()
		}
	case sh.Kind == pages.Struct:
		for _, member := range sh.members {
			a.out = append(a.out, member.label...)
			a.write(member, repetition)
		}
		a.out = append(a.out, '}')
	default:
		brackets := "[]"
		if sh.Kind == pages.Map {
			brackets = "{}"
		}
		if a.out = append(a.out, brackets[0]); definition == sh.Defined {
			a.skip(sh, repetition, endless)
		} else {
			a.writeElements(sh, repetition)
		}
		a.out = append(a.out, brackets[1])
	}
}

func (a *assembler) writeElements(sh *shape, repetition int) {
	for ; ; repetition = sh.Lists {
		if sh.Kind == pages.Map {
			key, has := a.key(sh.members[0], repetition, false)
			if a.out = append(scan.AppendString(a.out, key), ':'); !has {
				a.flaw = flaw{"BAD_JSON", "holds a map with a null key, which JSON cannot; read its entries with rows"}
			}
		}
		if a.write(sh.members[len(sh.members)-1], repetition); !a.another(sh) {
			return
		}
		a.out = append(a.out, ',')
	}
}

// writeLeaf spells a value as write_json does.
func (a *assembler) writeLeaf(w *walker) {
	i, start := w.index(), len(a.out)
	switch w.Meaning {
	case pages.Bool, pages.Int, pages.Unsigned, pages.Decimal:
		a.out = w.appendText(a.out, w.values, i)
	case pages.Float:
		a.out = w.appendText(a.out, w.values, i)
		switch v := w.values.Floats[i]; {
		case math.Abs(v) <= math.MaxFloat64:
		case slices.Contains(w.field.NullIf, value.View(a.out[start:])):
			a.out = append(a.out[:start], "null"...)
		default:
			text := string(a.out[start:])
			a.flaw = flaw{"BAD_JSON", "holds " + text + ", which JSON cannot; to have a null there, list it in null_if"}
		}
	default:
		if w.Meaning == pages.Text && !w.Bare {
			a.out = scan.AppendString(a.out, w.values.Texts[i])
			return
		}
		a.scratch = w.appendText(a.scratch[:0], w.values, i)
		if space := bytes.IndexByte(a.scratch, ' '); w.Meaning == pages.Timestamp && space >= 0 {
			a.scratch[space] = 'T'
		}
		a.out = scan.AppendString(a.out, value.View(a.scratch))
	}
}
