package join

import (
	"errors"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// table takes the rows that others are matched with: those of a lookup's source, or the right side of a join.
type table struct {
	step   int
	scheme *hashed.Scheme
	space  *spill.Space
	rows   *hashed.Rows
	// overflow takes the first row that there is no room for, and all that follow it. Full is then set.
	overflow func(keys *Keys, i int, row []byte) error
	full     bool
	// dealer, if overflow has set it, takes the rows of later blocks in its place.
	dealer *dealer
	// divert, if set, takes the rows in place of the table.
	divert taker
	// taken counts all the rows, and bytes and longest measure them.
	taken, bytes, longest int64

	turnstile engine.Turnstile
	exchange.Port
}

func (t *table) init(run *engine.Run, step int, memory int64) {
	t.step, t.scheme, t.space = step, hashed.NewScheme(run), spill.New(run, memory)
	t.rows = hashed.NewRows(t.scheme, t.space)
}

// Open implements [engine.Target].
func (t *table) Open() error { return nil }

// Writer takes a worker's rows for a table. For each, the loop adds a key to Keys, fills Row and calls End.
type Writer struct {
	Keys Keys
	Row  record.Encoder
	// The rows lie back to back between the edges.
	edges []int
}

// Writer returns a worker's handle for adding rows.
func (t *table) Writer(b *engine.Block) *Writer {
	w := &Writer{Keys: t.scheme.NewKeys()}
	b.OnReset(func() {
		w.Keys.Reset()
		w.Row.Reset()
		w.edges = append(w.edges[:0], 0)
	})
	var h hand
	keep := func() error {
		b.Enter(&t.turnstile)
		if t.dealer != nil {
			h.claim(t.dealer, w.Keys.Len())
			b.Leave(&t.turnstile)
			return h.deal(b, &w.Keys, w.row)
		}
		if err := t.take(&w.Keys, w.Row.Bytes(), w.edges); err != nil {
			return err // the turnstile stays shut, and the error ends the phase
		}
		b.Leave(&t.turnstile)
		return nil
	}
	t.OnCommit(b, t.step, keep, func() exchange.Records { return recordsOf(&w.Keys, w.row) })
	return w
}

// End adds the row.
func (w *Writer) End() { w.edges = append(w.edges, len(w.Row.Bytes())) }

func (w *Writer) row(i int) []byte { return w.Row.Bytes()[w.edges[i]:w.edges[i+1]] }

// recordsOf returns a record for each key.
func recordsOf(keys *Keys, row func(i int) []byte) exchange.Records {
	return func(add func(key, value []byte) error) error {
		var key []byte
		for i := range keys.Len() {
			key = appendKey(key[:0], keys, i)
			if err := add(key, row(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

// appendKey appends a row's key as records have it. A void key is empty.
func appendKey(dst []byte, keys *Keys, i int) []byte {
	if keys.IsVoid(i) {
		return dst
	}
	return keys.At(i).Append(dst)
}

// addKey adds what appendKey has written.
func addKey(keys *Keys, stored []byte) {
	if len(stored) == 0 {
		keys.Int(0, true)
		keys.Void()
		return
	}
	key, _ := hashed.CutKey(stored)
	keys.Add(key)
}

// A taker takes a row for each key. The rows lie back to back between the edges.
type taker func(keys *Keys, rows []byte, edges []int) error

func (t *table) take(keys *Keys, rows []byte, edges []int) error {
	if t.divert != nil {
		return t.divert(keys, rows, edges)
	}
	added := 0
	if !t.full {
		added = t.rows.Add(keys, rows, edges)
	}
	for i := 0; i < keys.Len() && int64(len(rows)) > t.longest; i++ {
		t.longest = max(t.longest, int64(edges[i+1]-edges[i]))
	}
	t.bytes, t.taken = t.bytes+int64(len(rows)), t.taken+int64(added)
	for i := added; i < keys.Len(); i++ {
		if err := t.overflow(keys, i, rows[edges[i]:edges[i+1]]); err != nil {
			return err
		}
		t.full = true
		t.rows.NoteLeftOut(keys, i)
		t.taken++
	}
	return nil
}

// Receive implements [exchange.Shipper].
func (t *table) Receive(in exchange.Inbox) error { return inBatches(t.scheme, in.Each, t.take) }

// fill adds some records to a list, unless they do not fit.
func fill(table *hashed.Rows, scheme *hashed.Scheme, records exchange.Records) (fits bool, err error) {
	full := errors.New("the table is full")
	err = inBatches(scheme, records, func(keys *Keys, rows []byte, edges []int) error {
		if table.Add(keys, rows, edges) < keys.Len() {
			return full
		}
		return nil
	})
	if errors.Is(err, full) {
		return false, nil
	}
	return err == nil, err
}

// inBatches hands records over in the form in which a [Writer] has its rows.
func inBatches(scheme *hashed.Scheme, records exchange.Records, take taker) error {
	const mostRows, mostBytes = 256, 16 << 10
	keys, rows, edges := scheme.NewKeys(), make([]byte, 0, mostBytes+mostBytes/8), make([]int, 1, mostRows+1)
	size := 0
	flush := func() error {
		err := take(&keys, rows, edges)
		keys.Reset()
		rows, edges, size = rows[:0], edges[:1], 0
		return err
	}
	err := records(func(key, row []byte) error {
		addKey(&keys, key)
		rows = append(rows, row...)
		edges, size = append(edges, len(rows)), size+len(key)+len(row)
		if keys.Len() < mostRows && size < mostBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
