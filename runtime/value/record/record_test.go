package record_test

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

type field struct {
	value any
	null  bool
}

var kinds = []*rapid.Generator[any]{
	rapid.Int64().AsAny(),
	rapid.OneOf(rapid.Float64(), rapid.Just(math.Copysign(0, -1))).AsAny(),
	rapid.Bool().AsAny(),
	rapid.Custom(func(t *rapid.T) any {
		return value.Int128{Lo: uint64(rapid.Int64().Draw(t, "low")), Hi: rapid.OneOf(rapid.Int64Range(-1, 0), rapid.Int64()).Draw(t, "high")}
	}),
	rapid.Custom(func(t *rapid.T) any {
		head := strings.Repeat("x", rapid.SampledFrom([]int{0, 0, 7, 250}).Draw(t, "head"))
		return head + string(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 2, 'a', 0x80, 0xFE, 0xFF}), 0, 10).Draw(t, "tail"))
	}),
}

func drawRow(t *rapid.T, shape []int) (row []field) {
	for _, kind := range shape {
		row = append(row, field{kinds[kind].Draw(t, "value"), rapid.IntRange(0, 5).Draw(t, "null") == 5})
	}
	return row
}

func drawShape(t *rapid.T) []int {
	return rapid.SliceOfN(rapid.IntRange(0, len(kinds)-1), 0, 4).Draw(t, "shape")
}

func expect[T comparable](t *rapid.T, f field, decode func() (T, bool)) {
	var want T
	if !f.null {
		want = f.value.(T)
	}
	got, null := decode()
	if x, ok := any(got).(float64); ok && math.Signbit(x) != math.Signbit(any(want).(float64)) || got != want || null != f.null {
		t.Fatalf("decoded %v (null: %v), want %+v", got, null, f)
	}
}

func expectRow(t *rapid.T, data []byte, row []field) {
	var d record.Decoder
	d.Reset(data)
	for _, f := range row {
		switch f.value.(type) {
		case int64:
			expect(t, f, d.Int)
		case float64:
			expect(t, f, d.Float)
		case bool:
			expect(t, f, d.Bool)
		case value.Int128:
			expect(t, f, d.Wide)
		case string:
			expect(t, f, d.String)
		}
	}
}

func TestRowsDecodeAsTheyWereEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := drawRow(t, append(drawShape(t), drawShape(t)...))
		var e record.Encoder
		for _, f := range row {
			switch v := f.value.(type) {
			case int64:
				e.Int(v, f.null)
			case float64:
				e.Float(v, f.null)
			case bool:
				e.Bool(v, f.null)
			case value.Int128:
				e.Wide(v, f.null)
			case string:
				e.String(v, f.null)
			}
		}
		expectRow(t, slices.Clip(e.Bytes()), row)
		expectRow(t, append(e.Bytes(), "junk that follows"...)[:len(e.Bytes())], row)
		for i := range row {
			row[i].null = true
		}
		expectRow(t, nil, row)
	})
}

func keyOf(row []field, orders []record.Order) []byte {
	var e record.KeyEncoder
	for i, f := range row {
		switch v := f.value.(type) {
		case int64:
			e.Int(v, f.null, orders[i])
		case float64:
			e.Float(v, f.null, orders[i])
		case bool:
			e.Bool(v, f.null, orders[i])
		case value.Int128:
			e.Wide(v, f.null, orders[i])
		case string:
			e.String(v, f.null, orders[i])
		}
	}
	return e.Bytes()
}

func compareBools(x, y bool) int {
	rank := map[bool]int{true: 1}
	return rank[x] - rank[y]
}

func compareFields(x, y field, order record.Order) (c int) {
	if x.null || y.null {
		if order&record.NullsLast != 0 {
			return compareBools(x.null, y.null)
		}
		return compareBools(y.null, x.null)
	}
	if order&record.Descending != 0 {
		x, y = y, x
	}
	switch v := x.value.(type) {
	case int64:
		return cmp.Compare(v, y.value.(int64))
	case float64:
		return cmp.Compare(v, y.value.(float64))
	case bool:
		return compareBools(v, y.value.(bool))
	case value.Int128:
		w := y.value.(value.Int128)
		return cmp.Or(cmp.Compare(v.Hi, w.Hi), cmp.Compare(v.Lo, w.Lo))
	}
	return cmp.Compare(x.value.(string), y.value.(string))
}

func TestKeysCompareAsTheirFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := drawShape(t)
		orders := rapid.SliceOfN(rapid.Map(rapid.Uint8Max(3), func(n uint8) record.Order { return record.Order(n) }), len(shape), len(shape)).Draw(t, "orders")
		x := drawRow(t, shape)
		for range 20 {
			y := drawRow(t, shape)
			copy(y, x[:rapid.IntRange(0, len(x)).Draw(t, "shared")])
			want := 0
			for i := range x {
				want = cmp.Or(want, compareFields(x[i], y[i], orders[i]))
			}
			xKey, yKey := keyOf(x, orders), keyOf(y, orders)
			if got := bytes.Compare(xKey, yKey); got != want {
				t.Fatalf("%v and %v compare as %d, want %d", x, y, got, want)
			}
			if want != 0 && (bytes.HasPrefix(xKey, yKey) || bytes.HasPrefix(yKey, xKey)) {
				t.Fatalf("one of %x and %x is a prefix of the other", xKey, yKey)
			}
		}
	})
}

func TestAnIdentifierAndANumberFitSixteenBytes(t *testing.T) {
	key := keyOf([]field{{value: "C00860912"}, {value: int64(50_000_000)}}, []record.Order{0, 0})
	if len(key) > 16 {
		t.Errorf("the key takes %d bytes", len(key))
	}
}
