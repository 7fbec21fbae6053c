package proof

import (
	"fmt"
	"slices"
)

var rankNames = []string{"rank", "dense_rank", "ntile"}

func newRank(d dice, name string) aggregate {
	a := aggregate{text: name + "()", typ: intType, argument: literal(intType, int64(1))}
	a.place = func(rows int, tied func(int) bool) (ranks []value) {
		var rank int64
		for i := range rows {
			if i == 0 || !tied(i) {
				rank = map[string]int64{"rank": int64(i), "dense_rank": rank}[name] + 1
			}
			ranks = append(ranks, rank)
		}
		return ranks
	}
	if name == "ntile" {
		tiles := 1 + d.IntN(5)
		a.text = fmt.Sprintf("ntile(%d)", tiles)
		a.place = func(rows int, _ func(int) bool) (dealt []value) {
			for i := range rows {
				dealt = append(dealt, int64(i%tiles+1))
			}
			slices.SortFunc(dealt, compare)
			return dealt
		}
	}
	return a
}

func (p *pipeline) unpivot(in *stream) *stream {
	alike := ofKind(in.fields, pick(p.dice, in.fields...).kind)
	turned := some(p.dice, 3, alike)
	if turned[0].kind == decimalKind { // the model does not know their digits
		turned = turned[:1]
	}
	name, cell := p.newField(stringType), p.newField(turned[0].typ)
	s := p.add("unpivot", object{"fields": names(turned), "name": name.name, "value": cell.name}, in)
	s.spread(in)
	kept := slices.DeleteFunc(slices.Clone(in.fields), func(f field) bool { return slices.Contains(turned, f) })
	s.out.fields, s.out.levels = slices.Concat(kept, []field{name, cell}), append(s.out.levels, s.name)
	return s.maps(in, func(w *world, rows []row) (long []row) {
		for _, r := range rows {
			for _, f := range turned {
				long = append(long, r.with(name.name, f.name).with(cell.name, r.cells[f.name]))
			}
		}
		w.counts[s.name] = counts{added: len(long) - len(rows)}
		return long
	})
}

// pivot lists two or three of the values of a bool.
func (p *pipeline) pivot(in *stream) *stream {
	column, condition := p.newField(boolType), p.scope(in.fields).safe(boolKind, 1)
	c := p.add("compute", object{column.name: condition.text}, in)
	c.out.fields = append(c.out.fields, column)
	keys := p.keys(in, true)
	in = c.maps(in, func(_ *world, rows []row) []row {
		for i := range rows {
			rows[i], _ = assigned(rows[i], []assignment{{column, condition}})
		}
		return rows
	})

	values := []value{true, false, nil}[:2+p.IntN(2)]
	f := folding{resultOf: func(r row) int { return slices.Index(values, r.cells[column.name]) }}
	a := p.scope(in.fields).aggregate(pick(p.dice, aggregateNames...))
	for a.rough && keys == nil { // which would leave no field to go on with
		a = p.scope(in.fields).aggregate(pick(p.dice, aggregateNames...))
	}
	var listed []object
	for i, v := range values {
		f.add(p, a)
		listed = append(listed, object{f.results[i].name: v})
	}
	return p.add("pivot", object{"column": column.name, "values": listed, "aggregate": a.text}, in).folds(in, keys, &f)
}

// crossJoin pairs the rows with those of a short range.
func (p *pipeline) crossJoin(in *stream) *stream {
	n, from, count, step := p.newField(intType), p.IntN(9)-4, 1+p.IntN(3), pick(p.dice, 1, 3, -2)
	r := p.add("range", object{"field": n.name, "from": from, "before": from + count*step, "step": step})
	side := r.out
	side.pass, side.levels, side.fields, side.consumed = &pass{reads: true}, []string{r.name}, []field{n}, true
	p.means(func(w *world) {
		var rows []row
		for i := range count {
			rows = append(rows, row{cells: map[string]value{n.name: int64(from + i*step)}})
		}
		w.give(side, rows, true, true)
	})

	s := p.add("join", object{"type": "cross", "source": side.step}, in)
	s.out.fields = append(s.out.fields, n)
	s.startSource(in, side)
	s.means(func(w *world) {
		var rows []row
		read := [2]int{len(w.rows[in]), count}
		s.outerJoin(w, pairing{}, read, w.rows[in], w.rows[side], func(left, right *row) {
			if left != nil && right != nil {
				rows = append(rows, left.with(n.name, right.cells[n.name]))
			}
		})
		s.finish(w, in, read[0]+read[1], s.newRows(w, rows))
	})
	return s.out
}
