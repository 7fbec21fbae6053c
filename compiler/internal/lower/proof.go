package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// KeepTogether proves that rows with equal keys meet in one copy of the step. Harm says what would happen otherwise.
func (s *Stream) KeepTogether(keys []Field, harm string) {
	step := s.step
	if !step.IsSpread() {
		return
	}
	list := strings.Join(Names(keys), ", ")
	if step.Spec.Partition == nil {
		d := step.Diags.Errorf(step.Node.KeyPos("copies"), diag.Scattered,
			"copies deal rows in turn, but this %s must see all its rows in one place: %s", step.Kind, harm).
			Fixf("remove copies; the step uses every thread as it is")
		if len(keys) > 0 {
			d.Message = fmt.Sprintf(
				"copies deal rows in turn, so rows with the same %s would reach different copies: %s", list, harm)
			d.Fixf("remove copies, since the step uses every thread as it is; "+
				"or route by key, with this in its place:\n  partition: {schema: by_key, by: [%s]}\n"+
				"and this above the steps:\n  partition_schemas:\n    by_key: {partitions: %s}", list, step.Spec.Copies)
		}
		return
	}
	if s.routedBy == nil {
		return
	}
	for i, column := range s.routedBy.key {
		if slices.Contains(Columns(keys), column) {
			continue
		}
		name := step.Node.Get("partition").Get("by").Items()[i]
		d := step.Errorf(name, diag.Scattered,
			"this %s must see all its rows in one place, but %q spreads them over partitions: %s",
			step.Kind, name.Text(), harm).
			Fixf("remove partition; the step uses every thread as it is")
		if len(keys) > 0 {
			d.Message = fmt.Sprintf("%q is not among the step's keys, "+
				"so rows with the same %s would reach different partitions: %s", name.Text(), list, harm)
			d.Fixf("route by the keys, or some of them:\n  partition: {schema: %s, by: [%s]}", s.routedBy.schema, list)
		}
	}
}

// KeepPaired proves that the two sides of a partitioned step are routed alike. The keys are given pair by pair.
func (s *Stream) KeepPaired(right *Stream, leftKeys, rightKeys []Field) {
	left := s.arrivedBy
	if s.routedBy == nil || left == nil || right.routedBy == nil || !s.step.IsSpread() {
		return
	}
	var matching []Field
	for _, column := range left.key {
		if at := slices.Index(Columns(leftKeys), column); at >= 0 {
			matching = append(matching, rightKeys[at])
		}
	}
	if len(matching) == len(left.key) &&
		right.routedBy.same(&partitioning{schema: left.schema, key: Columns(matching)}) {
		return
	}
	s.step.Diags.Errorf(right.pos(), diag.Scattered,
		"%q and %q are partitioned differently, so rows that match would sit in different partitions",
		s.From(), right.From()).
		Fixf("give both the same schema, and route each by its side of the keys:\n"+
			"  partition: {schema: %s, by: [%s]}   # %s\n  partition: {schema: %[1]s, by: [%[4]s]}   # %[5]s",
			s.routedBy.schema, strings.Join(Names(leftKeys), ", "), s.From(),
			strings.Join(Names(rightKeys), ", "), right.From())
}

// Scatter notes that each copy of the step has sorted only its own rows.
func (s *Stream) Scatter() {
	s.scatteredBy = nil
	if s.step.IsSpread() {
		s.scatteredBy = s.step
	}
}

// MergeCopies proves that keys bring the copies of a sort together, if the rows come from such.
func (s *Stream) MergeCopies(keys []SortKey) (proved bool) {
	if s.scatteredBy != nil && !slices.Equal(keys, s.Order) {
		s.refuseScattered()
		return false
	}
	return true
}

// checkScattered refuses the rows of a sort's copies, unless the step ignores their order or has a copy for each.
func (s *Stream) checkScattered() {
	step := s.step
	if s.scatteredBy == nil || step.Role == graph.RowByRow || step.Role == graph.Effect {
		return
	}
	ours, theirs := step.Spec.Partition, s.scatteredBy.Spec.Partition
	samePartitions := ours != nil && theirs != nil && ours.Schema == theirs.Schema && slices.Equal(ours.By, theirs.By)
	if !samePartitions || step.Role == graph.Sink && !step.writesByPartition() {
		s.refuseScattered()
	}
	s.scatteredBy = nil
}

func (s *Step) writesByPartition() bool {
	path := s.Options.Get("path").Text()
	return strings.Contains(path, "${run.partition}") || strings.Contains(path, "${run.copy}")
}

func (s *Step) checkScatteredEnd() {
	if s.out.scatteredBy != nil && !s.PassesOn() && len(s.sent) == 0 {
		s.out.refuseScattered()
	}
}

func (s *Stream) refuseScattered() {
	sort, setting := s.scatteredBy, "copies"
	if sort.Spec.Partition != nil {
		setting = "partition"
	}
	sort.Diags.Errorf(sort.Node.KeyPos(setting), diag.Unsorted,
		"each copy of %q sorts only its own rows, and no sorted_merge on the same keys brings them together",
		sort.Name).
		Fixf("remove %s, since a sort uses every thread as it is; or follow it with:\n"+
			"  - name: merged\n    sorted_merge: {by: [%s]}",
			setting, strings.Join(sort.Options.Get("by").Texts(), ", "))
}

// IsRoutedBy reports whether the step's partition key has a column.
func (s *Stream) IsRoutedBy(column *plan.Column) bool {
	return s.routedBy != nil && s.step.IsSpread() && slices.Contains(s.routedBy.key, column)
}
