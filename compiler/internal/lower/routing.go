package lower

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/partition"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// routing is what a stream knows about copies and partitions.
type routing struct {
	// routedBy is set while the rows are partitioned, and arrivedBy is how they were when they came to the step.
	routedBy, arrivedBy *partitioning
	// scatteredBy is a sort whose copies no sorted_merge has brought together yet.
	scatteredBy *Step
	// sequence holds the result of [Stream.Sequence], once the step has asked for it.
	sequence *plan.Column
}

// partitioning is a partition schema and a key. The key goes by identity, so it survives a rename and not an overwrite.
type partitioning struct {
	schema string
	key    []*plan.Column
	// number holds each row's partition, but only in loop. In another, it is cheaper to work out again than to carry.
	number *plan.Column
	loop   *plan.Loop
}

func (p *partitioning) same(other *partitioning) bool {
	return p != nil && other != nil && p.schema == other.schema && slices.Equal(p.key, other.key)
}

func (p *Pipeline) declareSchemas() {
	for _, entry := range p.Definition.Get("partition_schemas").Entries() {
		schema, partitions := &spec.Partition{Schema: entry.Key}, entry.Value.Get("partitions")
		p.schemas[entry.Key] = schema
		if !partitions.IsList() {
			schema.Count = p.PublicTemplate(partitions)
			continue
		}
		for _, name := range partitions.Items() {
			if slices.Contains(schema.Names, name.Text()) {
				p.Errorf(name, diag.DuplicateName, "there is already a partition %q", name.Text()).
					Fixf("rename one of them")
			}
			schema.Names = append(schema.Names, name.Text())
			if len(schema.Names) > engine.MaxCopies {
				p.Errorf(name, diag.TooLarge, "a schema may have at most %d partitions", engine.MaxCopies)
				break
			}
		}
	}
}

func (s *Step) declareCopies() {
	s.Spec.Copies = s.PublicTemplate(s.Node.Get("copies"))
	options := s.Node.Get("partition")
	name := options.Get("schema")
	if name == nil {
		return
	}
	if s.Node.Has("copies") {
		s.Diags.Errorf(s.Node.KeyPos("copies"), diag.Conflict,
			"a partition schema starts its own copies, one for each partition").
			Fixf("remove copies")
		s.Spec.Copies = ""
	}
	schema := s.schemas[name.Text()]
	if schema == nil {
		s.Errorf(name, diag.UnknownSchema, "there is no partition schema %q", name.Text()).
			Fixf("declare it above the steps:\n  partition_schemas:\n    %s: {partitions: 4}", name.Text()).
			Suggest(name.Text(), s.Definition.Get("partition_schemas").Keys())
		schema = &spec.Partition{Schema: name.Text()}
	}
	s.Spec.Partition = &spec.Partition{
		Schema: schema.Schema, Count: schema.Count, Names: schema.Names, By: options.Get("by").Texts(),
	}
}

// IsSpread reports whether the step may have more than one copy.
func (s *Step) IsSpread() bool {
	if p := s.Spec.Partition; p != nil {
		return p.Count != "1" && len(p.Names) != 1
	}
	return s.Spec.Copies != "" && s.Spec.Copies != "1"
}

// route puts the rows into the partitions of the step, and notes for explain how they got there.
func (s *Stream) route() {
	step := s.step
	s.arrivedBy, s.routedBy = s.routedBy, nil
	if schema := step.Spec.Partition; schema != nil {
		if key, ok := s.AllNamed(step.Node.Get("partition").Get("by")); ok && len(key) > 0 {
			s.routedBy = &partitioning{schema: schema.Schema, key: Columns(key)}
			if s.routedBy.same(s.arrivedBy) && len(step.Inputs) == 1 {
				s.routedBy = s.arrivedBy
			}
			s.add(&plan.CountPartition{Partition: s.partitionNr()})
		}
	}
	for _, hop := range step.Spec.From {
		if from := step.steps[hop.Step]; from.IsSpread() || step.IsSpread() {
			step.Plan.Routes = append(step.Plan.Routes, s.describeRoute(from, hop.Kind))
		}
	}
}

func (s *Stream) describeRoute(from *Step, kind spec.HopKind) plan.Route {
	route := plan.Route{From: from.Index, To: s.step.Index}
	before, after := from.Spec.Partition, s.step.Spec.Partition
	switch {
	case kind == spec.SideHop && !s.step.JoinsSide:
		route.Reason = "every copy sees the whole table, which is held once"
	case !s.step.IsSpread():
		route.Reason = "the rows are gathered in input order"
	case after == nil:
		route.Reason = "the rows are dealt in turn"
	case kind != spec.SideHop && s.routedBy.same(s.arrivedBy):
		route.Swimlane, route.Reason = true, "same schema and key"
	case before == nil || kind == spec.SideHop:
		route.Reason = "the rows are routed by " + strings.Join(after.By, ", ")
	case before.Schema != after.Schema:
		route.Reason = "the schema changes from " + before.Schema + " to " + after.Schema
	case slices.Equal(before.By, after.By):
		route.Reason = strconv.Quote(from.Name) + " overwrites the key " + strings.Join(after.By, ", ")
	default:
		route.Reason = "the key changes from " + strings.Join(before.By, ", ") + " to " + strings.Join(after.By, ", ")
	}
	return route
}

func (s *Step) copyCount() *plan.Expr {
	return s.Share(s.Name+" copies", expr.Int, s.Index, plan.Invoke{Name: "Copies", Args: []any{plan.TheStep}})
}

// partitionNr returns the partition of each row, by the rules of package partition; null if the step has none.
func (s *Stream) partitionNr() *plan.Expr {
	if s.routedBy == nil {
		return expr.Null(expr.Int)
	}
	if s.routedBy.loop != s.loop {
		here := *s.routedBy
		here.loop, here.number = s.loop, s.Let("partition nr", s.step.partitionOf(here.key))
		s.routedBy = &here
	}
	return s.routedBy.number.Expr()
}

func (s *Step) partitionOf(key []*plan.Column) *plan.Expr {
	seed := plan.Symbol{Package: expr.Runtime("op/partition"), Name: "Seed"}
	sum, count := &plan.Expr{Kind: plan.Setting, Type: expr.Int, Value: seed}, s.copyCount()
	if x := key[0].Expr(); len(key) == 1 && expr.Numeric(x.Type) {
		ofNull := s.Call(partition.Of, expr.Int, s.Call(partition.AddNull, expr.Int, sum), count)
		if x.Type == expr.Int {
			return expr.Coalesce(s.Call(partition.OfInt, expr.Int, x, count), ofNull)
		}
		return expr.Coalesce(s.Call(partition.OfNumber, expr.Int, s.Text(x), count), ofNull)
	}
	for _, column := range key {
		text := s.Text(column.Expr())
		if column.Type == expr.Timestamp {
			text = s.Call(partition.Instant, expr.String, column.Expr())
		} else if expr.Numeric(column.Type) {
			text = s.Call(partition.Shortest, expr.String, text)
		}
		sum = s.Once(sum, func(sum *plan.Expr) *plan.Expr {
			return expr.Coalesce(s.Call(partition.Add, expr.Int, sum, text), s.Call(partition.AddNull, expr.Int, sum))
		})
	}
	return s.Call(partition.Of, expr.Int, sum, count)
}

// PartitionID returns the name of each row's partition; null if the step has none.
func (s *Stream) PartitionID() *plan.Expr {
	if s.routedBy == nil {
		return expr.Null(expr.String)
	}
	names := plan.Invoke{Name: "PartitionNames", Args: []any{plan.TheStep}}
	return expr.Index(s.step.Share(s.step.Name+" partitions", spec.Type{}, s.step.Index, names), s.partitionNr())
}

// CopyNr returns the copy or partition that handles each row.
func (s *Stream) CopyNr() *plan.Expr {
	switch {
	case s.routedBy != nil:
		return s.partitionNr()
	case s.step.IsSpread():
		return expr.Infix(s.Sequence(), "%", s.step.copyCount())
	}
	return expr.Number(0)
}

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
