package record_test

import (
	"math"
	"testing"

	"github.com/sluice-etl/sluice/runtime/value/record"
)

func TestFirstIntReadsAKeyBack(t *testing.T) {
	for _, order := range []record.Order{record.Ascending, record.Descending, record.Descending | record.NullsLast} {
		for shift := range 64 {
			for _, v := range []int64{math.MaxInt64 >> shift, math.MinInt64 >> shift, 1 << shift} {
				var key record.KeyEncoder
				key.Int(v, false, order)
				key.Int(5, false, order)
				if got, ok := record.FirstInt(key.Bytes(), order); !ok || got != v {
					t.Errorf("%d in order %d is read as %d, %t", v, order, got, ok)
				}
			}
		}
		var key record.KeyEncoder
		key.Int(1, true, order)
		if _, ok := record.FirstInt(key.Bytes(), order); ok {
			t.Errorf("a null in order %d is read as a number", order)
		}
	}
}
