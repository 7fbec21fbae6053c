package steps

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
)

func sortRows(s *lower.Step, in *lower.Stream) *lower.Stream {
	keys, known := in.SortKeys(s.Options.Get("by"))
	in.Sort(keys)
	in.Scatter()
	in.Open = in.Open || !known
	return in
}

func sortedMerge(s *lower.Step, _ *lower.Stream) *lower.Stream {
	by := s.Options.Get("by")
	keysOf := func(rows *lower.Stream) []lower.SortKey {
		keys, _ := rows.SortKeys(by)
		return keys
	}
	for _, in := range s.Inputs {
		keys, known := in.SortKeys(by)
		if !known || in.Incomplete() {
			continue
		}
		if in.MergeCopies(keys) && (len(in.Order) < len(keys) || !slices.Equal(in.Order[:len(keys)], keys)) {
			list := strings.Join(by.Texts(), ", ")
			s.Errorf(by, diag.Unsorted, "the rows of %q are not known to be sorted by %s", in.From(), list).
				Fixf("put \"sort: {by: [%s]}\" before the merge; or, if the file is in that order, "+
					"declare it on its reader with \"sorted_by: [%[1]s]\"", list)
		}
	}
	return s.MergeSorted(s.Inputs, keysOf)
}
