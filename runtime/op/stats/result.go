package stats

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// place returns the index of the value at or below a percentile of n values, and the millionths of a rank between them.
func place(p spec.Percentile, n int64) (index, beyond int64) {
	share := func(of int64) (whole, rest int64) {
		high, low := bits.Mul64(uint64(of), uint64(p.Millionths))
		if high == 0 {
			return int64(low / spec.WholeRank), int64(low % spec.WholeRank)
		}
		quotient, remainder := bits.Div64(high, low, spec.WholeRank)
		return int64(quotient), int64(remainder)
	}
	switch p.Rule {
	case spec.Discrete:
		rank, rest := share(n)
		return max(rank+min(rest, 1), 1) - 1, 0
	case spec.Exclusive:
		rank, rest := share(n + 1)
		if rank < 1 || rank >= n {
			return min(max(rank, 1), n) - 1, 0
		}
		return rank - 1, rest
	}
	return share(n - 1)
}

// picks is the values that the percentiles of one argument need of one group.
type picks struct {
	count int64
	// indexes rises, and says which of the values in order are wanted.
	indexes []int64
	values  []value.Int128
}

// plan works out the indexes for so many values.
func (p *picks) plan(percentiles []spec.Percentile, count int64) {
	p.count, p.indexes, p.values = count, p.indexes[:0], p.values[:0]
	if count == 0 {
		return
	}
	for _, percentile := range percentiles {
		index, beyond := place(percentile, count)
		p.indexes = append(p.indexes, index, index+min(beyond, 1))
	}
	slices.Sort(p.indexes)
	p.indexes = slices.Compact(p.indexes)
}

func (p *picks) at(index int64) value.Int128 {
	i, _ := slices.BinarySearch(p.indexes, index)
	return p.values[i]
}

// result encodes groups as a [Reader] gives them. Each takes a start, its arguments in order, and an end.
type result struct {
	stats *Stats
	tally tally
	// ranked counts the arguments so far, and values theirs.
	ranked int
	values int64

	key     []byte
	row     record.Encoder
	records runs.Records
}

func appendPlaced(dst []byte, position int64, key hashed.Key) []byte {
	return key.Append(binary.BigEndian.AppendUint64(dst, uint64(position)))
}

func (r *result) start(key hashed.Key, t tally) {
	r.key, r.tally, r.ranked, r.values = appendPlaced(r.key[:0], t.first(), key), t, 0, 0
	r.row.Reset()
	r.row.Int(t.rows, false)
}

// addRanked adds the percentiles of the next argument. Nil stands for no values.
func (r *result) addRanked(p *picks) {
	argument := &r.stats.options.Ranked[r.ranked]
	r.ranked++
	none := p == nil || p.count == 0
	if !none {
		r.values += p.count
	}
	for _, percentile := range argument.Percentiles {
		var low, high value.Int128
		var index, beyond int64
		if !none {
			index, beyond = place(percentile, p.count)
			low, high = p.at(index), p.at(index+min(beyond, 1))
		}
		r.addValue(argument.Type, low, none)
		r.addValue(argument.Type, high, none)
		r.row.Int(beyond, none)
	}
}

func (r *result) addValue(t spec.Type, v value.Int128, null bool) {
	switch {
	case t.Wide():
		r.row.Wide(v, null)
	case t.Kind == spec.Float:
		r.row.Float(math.Float64frombits(uint64(flipNegative(int64(v.Lo)))), null)
	default:
		r.row.Int(int64(v.Lo), null)
	}
}

func (r *result) addDistinct(count int64) { r.row.Int(count, false) }

// flushBytes is how much a result gathers before it takes the lock.
const flushBytes = 16 << 10

func (r *result) end() error {
	if r.values != r.tally.values {
		return fmt.Errorf("a group took %d values, and accounts for %d; this is a fault in Sluice",
			r.tally.values, r.values)
	}
	r.records.Add(r.key, r.row.Bytes())
	if r.records.Size() < flushBytes {
		return nil
	}
	return r.flush()
}

func (r *result) flush() error {
	r.stats.mu.Lock()
	defer r.stats.mu.Unlock()
	defer r.records.Reset()
	return r.stats.byPosition.AddAll(&r.records)
}
