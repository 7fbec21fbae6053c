package pages

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// vector holds one column of a row group. A float is held as its bits, so that 0 and -0 stay apart.
type vector struct {
	storage format.Type
	// present is 1 for each row that has a value, and 0 for a null.
	present []uint8
	ints    []int64
	texts   []string
	wides   []value.Int128
}

// vectors turns rows into columns, a few at a time: a short value takes many times more room here than in its record.
type vectors struct {
	budget  int
	columns []vector
	// resume holds where each row's next field starts.
	resume []int

	// The columns are cut from these.
	allPresent []uint8
	allInts    []int64
	allTexts   []string
	allWides   []value.Int128
}

// transpose returns as many columns as fit the budget, and at least one. The elements are those still to come.
func (s *vectors) transpose(elements []format.SchemaElement, records []byte, rows int, first bool) []vector {
	columns := s.layOut(elements, rows)
	s.resume = resize(s.resume, rows)
	var in record.Decoder
	in.Reset(records)
	for row := range rows {
		if !first {
			in.Seek(s.resume[row])
		}
		for i := range columns {
			switch v := &columns[i]; v.storage {
			case format.ByteArray:
				text, null := in.String()
				v.present[row] = add(&v.texts, text, null)
			case format.FixedLenByteArray:
				wide, null := in.Wide()
				v.present[row] = add(&v.wides, wide, null)
			case format.Double:
				float, null := in.Float()
				v.present[row] = add(&v.ints, int64(math.Float64bits(float)), null)
			case format.Boolean:
				truth, null := in.Bool()
				v.present[row] = add(&v.ints, value.BoolToInt(truth), null)
			default:
				number, null := in.Int()
				v.present[row] = add(&v.ints, number, null)
			}
		}
		s.resume[row] = in.Offset()
		if first {
			skip(&in, elements[len(columns):])
		}
	}
	return columns
}

func add[T any](values *[]T, v T, null bool) (present uint8) {
	if null {
		return 0
	}
	*values = append(*values, v)
	return 1
}

func skip(in *record.Decoder, elements []format.SchemaElement) {
	for i := range elements {
		switch elements[i].Type.V {
		case format.ByteArray:
			in.String()
		case format.FixedLenByteArray:
			in.Wide()
		default:
			in.Int()
		}
	}
}

func (s *vectors) layOut(elements []format.SchemaElement, rows int) []vector {
	var ints, texts, wides int
	s.columns = s.columns[:0]
	for i := 0; i < len(elements) && (i == 0 || rows*(9*ints+17*(texts+wides+1)) <= s.budget); i++ {
		storage := elements[i].Type.V
		s.columns = append(s.columns, vector{storage: storage})
		switch storage {
		case format.ByteArray:
			texts++
		case format.FixedLenByteArray:
			wides++
		default:
			ints++
		}
	}
	s.allPresent, s.allInts = resize(s.allPresent, rows*len(s.columns)), resize(s.allInts, rows*ints)
	s.allTexts, s.allWides = resize(s.allTexts, rows*texts), resize(s.allWides, rows*wides)
	for i := range s.columns {
		v := &s.columns[i]
		v.present = s.allPresent[i*rows:][:rows]
		switch v.storage {
		case format.ByteArray:
			texts--
			v.texts = s.allTexts[texts*rows:][:0]
		case format.FixedLenByteArray:
			wides--
			v.wides = s.allWides[wides*rows:][:0]
		default:
			ints--
			v.ints = s.allInts[ints*rows:][:0]
		}
	}
	return s.columns
}
