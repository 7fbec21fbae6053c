package parquet

import (
	"slices"
	"time"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A row group or a page is passed over if its statistics show that no row passes a bound, and a column is left
// undecoded if nothing reads it. Either is done only in a row group that its types and statistics prove to have no
// reject.

// isSound reports whether no row of a group can have a fault.
func (s *source) isSound(group int) bool {
	for k := range s.bindings {
		if !s.bindings[k].isSound(s.statistics(group, k)) {
			return false
		}
	}
	return true
}

func (s *source) statistics(group, k int) pages.Statistics {
	if s.bindings[k].index == inputs.Absent {
		return pages.Statistics{AllNull: true}
	}
	if s.bindings[k].assembly != nil {
		return pages.Statistics{}
	}
	return s.file.Statistics(group, s.bindings[k].index)
}

func (b *binding) isSound(stats pages.Statistics) bool {
	field := b.field
	switch kind := field.Type.Kind; {
	case b.constant != nil:
		return b.constant.Value != nil
	case field.NullIf != nil, field.Required && !stats.NoNull:
		return false
	case stats.AllNull, b.holdsBytes():
		return true
	case b.assembly != nil:
		return b.assembly.sound
	case kind == spec.String:
		// A trim may leave nothing of a required string. Text that is not what its annotation says is damage.
		return b.Meaning == pages.Text && !b.Bare && (field.Trim == spec.TrimBare || field.Trim == spec.TrimNone)
	case kind == spec.Int && b.Meaning == pages.Int, kind == spec.Bool && b.Meaning == pages.Bool:
		return true
	case kind == spec.Decimal && b.Meaning == pages.Decimal && b.Binary():
		return b.Scale <= field.Type.Scale && b.Precision-b.Scale <= field.Type.Precision-field.Type.Scale
	case b.Meaning == pages.Timestamp && b.Unit < time.Microsecond:
		return false // any value between the extremes may have too many digits
	}
	// The other conversions keep the order, so what lies between two good values is good. Floats have no extremes here,
	// since those leave out NaN.
	extremes := b.convert(stats.Extremes)
	return extremes.len() == 2
}

// convert returns stored values as the field has them, or nothing if one of them is not direct.
func (b *binding) convert(stored pages.Values) direct {
	p := page{Page: pages.Page{Values: stored}, binding: b}
	return p.convert()
}

// isExcluded reports whether no row of a sound group passes all the bounds.
func (s *source) isExcluded(group int, bounds []format.Bound) bool {
	return slices.ContainsFunc(bounds, func(bound format.Bound) bool {
		return s.bindings[bound.Field].excludes(s.statistics(group, bound.Field), bound)
	})
}

// isPageExcluded is isExcluded for the page of a field that has just been read.
func (s *source) isPageExcluded(k int, bounds []format.Bound) bool {
	if !s.sound || s.bindings[k].index == inputs.Absent {
		return false
	}
	return slices.ContainsFunc(bounds, func(bound format.Bound) bool {
		if bound.Field != k {
			return false
		}
		stats := s.statistics(s.nextGroup-1, k)
		stats.Extremes = s.chunks[k].Extremes()
		return s.bindings[k].excludes(stats, bound)
	})
}

func (b *binding) excludes(stats pages.Statistics, bound format.Bound) bool {
	if b.constant != nil {
		return bound.ExcludesFirst(b.constant.Value)
	}
	if b.field.Default != nil && !stats.NoNull {
		return false
	}
	if stats.AllNull {
		return true
	}
	extremes := b.convert(stats.Extremes)
	if len(extremes.texts) == 2 {
		return format.Excludes(extremes.texts[0], extremes.texts[1], bound.Symbol, bound.Text)
	}
	return len(extremes.ints) == 2 && format.Excludes(extremes.ints[0], extremes.ints[1], bound.Symbol, bound.Int)
}
