package join

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// History is an [Index] that has many rows for a key, its versions, and gives the last at or before a time. A time is
// any number. It is the first field of each row.
//
// The table is in memory if it fits, and if every time is an int64. Otherwise all of it is on disk.
type History struct {
	table
	options spec.Index
	// versions lists the rows key by key, each in the order of time. The row by which a key is found has its span.
	versions []version
	spans    []span
	// kept counts the versions in memory, and repeats the rows that were dropped as duplicates.
	kept, repeats atomic.Int64

	// sorted takes the rows once the table is full. They end up in onDisk.
	sorted      *runs.Sorter
	onDisk      *runs.Ordered
	key, stored []byte
}

type version struct {
	time int64
	row  int32
}

type span struct{ start, length int32 }

// NewHistory returns the table of a step. The last of the options' keys is the time.
func NewHistory(run *engine.Run, step int, options spec.Index) *History {
	h := &History{options: options, sorted: runs.NewSorter(run)}
	// Like an index, it leaves half the memory to later steps. The versions come on top of the rows.
	h.init(run, step, run.Pool.Limit()/8*3)
	h.overflow = h.spill
	return h
}

// HistoryWriter is the [Writer] of a [History]. The loop gives Time a row's time before it fills Row.
type HistoryWriter struct {
	*Writer
	Time timeEncoder
}

// Writer returns a worker's handle for adding rows.
func (h *History) Writer(b *engine.Block) *HistoryWriter {
	w := h.table.Writer(b)
	return &HistoryWriter{Writer: w, Time: timeEncoder{&w.Row}}
}

type timeEncoder struct{ *record.Encoder }

// Float adds a time that is a float.
func (e timeEncoder) Float(v float64, null bool) { e.Int(rankOf(v), null) }

// rankOf gives floats ints in the same order. The two zeros get the same.
func rankOf(v float64) int64 {
	rank := int64(math.Float64bits(math.Abs(v)))
	if v < 0 {
		return -rank
	}
	return rank
}

func floatOf(rank int64) float64 {
	return math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
}

func (h *History) timeType() spec.Type { return h.options.Keys[len(h.options.Keys)-1].Type }

func (h *History) timeOf(row []byte) value.Int128 {
	var fields record.Decoder
	if fields.Reset(row); h.timeType().Wide() {
		time, _ := fields.Wide()
		return time
	}
	time, _ := fields.Int()
	return value.Widen(time)
}

// Rows implements [engine.Counted].
func (h *History) Rows() int64 {
	if h.onDisk != nil {
		return h.onDisk.Len() + h.repeats.Load()
	}
	return h.kept.Load() + h.repeats.Load()
}

// RowBytes implements [engine.Amplifier].
func (h *History) RowBytes() (mean, longest int64) { return h.bytes / max(h.taken, 1), h.longest }

// Finish implements [engine.Target]. Under [spec.DuplicateFails], it reports the duplicate that came first.
func (h *History) Finish() error {
	defer h.sorted.Close()
	if !h.full && h.hasHugeTime() {
		if err := h.moveOut(); err != nil {
			return err
		}
		h.full = true
	}
	if h.full {
		return h.store()
	}
	h.listVersions()
	return h.orderVersions()
}

func (h *History) hasHugeTime() bool {
	for n := int32(1); h.timeType().Wide() && int(n) <= h.rows.Len(); n++ {
		if time := h.timeOf(h.rows.Row(n)); time != value.Widen(int64(time.Lo)) {
			return true
		}
	}
	return false
}

// listVersions puts the rows of each key together, in the order in which they came.
func (h *History) listVersions() {
	const batch = 1024
	count := h.rows.Len()
	h.rows.Index(true)
	h.spans, h.versions = spill.Make[span](h.space, count+1), spill.Make[version](h.space, count)
	owners := spill.Make[int32](h.space, count)
	defer spill.Free(h.space, owners)
	keys := h.scheme.NewKeys()
	var found []int32
	for first := 0; first < count; first += batch {
		keys.Reset()
		for i := first; i < min(first+batch, count); i++ {
			key, _ := h.rows.Key(int32(i + 1))
			keys.Add(key)
		}
		found = h.rows.Find(found, &keys)
		copy(owners[first:], found)
	}
	for _, owner := range owners {
		h.spans[owner].length++
	}
	var start int32
	for n, own := range h.spans {
		if own.length > 0 {
			h.spans[n], start = span{start: start}, start+own.length
		}
	}
	for i, owner := range owners {
		own, row := &h.spans[owner], int32(i+1)
		h.versions[own.start+own.length] = version{int64(h.timeOf(h.rows.Row(row)).Lo), row}
		own.length++
	}
}

// orderVersions sorts those of each key, and leaves one for each time.
func (h *History) orderVersions() error {
	const spansAtOnce = 256
	run := h.space.Run
	var taken atomic.Int64
	earliest := make([]int32, min(run.Threads, len(h.spans)/spansAtOnce+1))
	err := run.InParallel(len(earliest), func(thread int) error {
		earliest[thread] = math.MaxInt32
		for run.Context.Err() == nil {
			first := int(taken.Add(spansAtOnce)) - spansAtOnce
			if first >= len(h.spans) {
				break
			}
			earliest[thread] = min(earliest[thread], h.order(h.spans[first:min(first+spansAtOnce, len(h.spans))]))
		}
		return run.Context.Err()
	})
	if n := slices.Min(earliest); err == nil && n != math.MaxInt32 && h.options.OnDuplicate == spec.DuplicateFails {
		key, _ := h.rows.Key(n)
		return h.duplicateError(duplicate{key: key}, h.timeOf(h.rows.Row(n)))
	}
	return err
}

// order returns the earliest row that repeats the key and the time of another, or the largest int32.
func (h *History) order(spans []span) (earliest int32) {
	earliest = math.MaxInt32
	var kept, repeats int64
	for i, own := range spans {
		if own.length == 0 {
			continue
		}
		all := h.versions[own.start:][:own.length]
		slices.SortFunc(all, func(a, b version) int {
			if a.time == b.time {
				return cmp.Compare(a.row, b.row)
			}
			return cmp.Compare(a.time, b.time)
		})
		last := 0
		for _, v := range all[1:] {
			if v.time != all[last].time {
				last++
				all[last] = v
				continue
			}
			earliest, repeats = min(earliest, v.row), repeats+1
			if h.options.OnDuplicate == spec.LastWins {
				all[last] = v
			}
		}
		spans[i].length, kept = int32(last+1), kept+int64(last+1)
	}
	h.kept.Add(kept)
	h.repeats.Add(repeats)
	return earliest
}

func (h *History) duplicateError(d duplicate, time value.Int128) error {
	var both record.Encoder
	switch t := h.timeType(); {
	case t.Wide():
		both.Wide(time, false)
	case t.Kind == spec.Float:
		both.Float(floatOf(int64(time.Lo)), false)
	default:
		both.Int(int64(time.Lo), false)
	}
	fields := h.options.Keys
	return duplicateError(slices.Concat(asFields(d.key, fields[:len(fields)-1]), both.Bytes()), fields)
}

// timeBytes is the size of what appendTime appends.
const timeBytes = 16

// appendTime appends bytes that sort as times do.
func appendTime(dst []byte, time value.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(time.Hi)^1<<63), time.Lo)
}
