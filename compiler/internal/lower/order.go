package lower

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// SortKey is one key of an order.
type SortKey struct {
	Column                            *plan.Column
	Descending, NullsLast, IgnoreCase bool
}

// Ascending returns the plain order of some columns.
func Ascending(columns ...*plan.Column) []SortKey {
	keys := make([]SortKey, len(columns))
	for i, column := range columns {
		keys[i].Column = column
	}
	return keys
}

func (s *Stream) orderKeys(keys []SortKey) (order plan.Keys) {
	for _, key := range keys {
		value := key.Column.Expr()
		if key.IgnoreCase {
			value = s.step.Lower(value)
		}
		order.Order = append(order.Order,
			plan.SortKey{Value: value, Descending: key.Descending, NullsLast: key.NullsLast})
	}
	return order
}

var sortWords = []struct {
	suffix string
	apply  func(*SortKey)
}{
	{" asc", func(*SortKey) {}},
	{" desc", func(k *SortKey) { k.Descending = true }},
	{" nulls first", func(*SortKey) {}},
	{" nulls last", func(k *SortKey) { k.NullsLast = true }},
	{" ignore_case", func(k *SortKey) { k.IgnoreCase = true }},
}

// SortKeys reads keys such as "amount desc nulls last", and reports whether all are well.
func (s *Stream) SortKeys(list *load.Node) (keys []SortKey, all bool) {
	all = !list.Broken()
	for _, item := range list.Items() {
		if item.Broken() {
			continue
		}
		var key SortKey
		name := s.cutSortWords(item.Text(), &key)
		field, unknown := s.Find(name, item.Pos(), s.step.Diags)
		if first, _, several := strings.Cut(name, " "); unknown != nil && several && s.HasField(first) {
			unknown.Code = diag.BadValue
			unknown.Message = "the sort key is not understood"
			unknown.Fixf("follow the field with any of: asc, desc, ignore_case, nulls first, nulls last")
		}
		key.Column = field.Column
		if key.Column == nil {
			all = false
			continue
		}
		keys = append(keys, key)
	}
	return keys, all
}

// cutSortWords takes words from the end of a key until it is the name of a field, which may itself end in one.
func (s *Stream) cutSortWords(text string, key *SortKey) string {
	if s.HasField(text) {
		return text
	}
	for _, word := range sortWords {
		if at := len(text) - len(word.suffix); at > 0 && strings.EqualFold(text[at:], word.suffix) {
			word.apply(key)
			return s.cutSortWords(strings.TrimRight(text[:at], " "), key)
		}
	}
	return text
}
