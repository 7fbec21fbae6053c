package aggregate

import (
	"reflect"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// stats holds the percentiles and the distinct counts of a set, which share one part.
type stats struct {
	ranked []*ranked
	// counts has the result for each column of distinct.
	distinct, counts []*plan.Column
}

func (s *stats) isEmpty() bool { return len(s.ranked)+len(s.distinct) == 0 }

// ranked is an argument, and all the percentiles of it.
type ranked struct {
	argument    *plan.Expr
	value       *plan.Column
	percentiles []percentile
}

// percentile has the two values on either side of a rank.
type percentile struct {
	spec.Percentile
	// The results are null for a group without values. Beyond is how far the rank lies past low, in millionths.
	low, high, beyond *plan.Column
}

// summarise returns a row for each group, with the results. A column takes the number of the group's rows.
func (s *stats) summarise(rows *lower.Stream, key []*plan.Column, count *plan.Column) table {
	summary := &plan.Summary{Keys: key, Distinct: s.distinct, Rows: count}
	options := spec.Stats{Distinct: len(s.distinct), Always: len(key) == 0}
	for _, r := range s.ranked {
		argument := spec.Ranked{Type: r.value.Type}
		for _, p := range r.percentiles {
			argument.Percentiles = append(argument.Percentiles, p.Percentile)
			summary.Results = append(summary.Results, p.low, p.high, p.beyond)
		}
		summary.Ranked, options.Ranked = append(summary.Ranked, r.value), append(options.Ranked, argument)
	}
	summary.Results = append(summary.Results, s.counts...)
	return table{rows.Summarise(summary, options), summary.Results}
}

func (a *Set) countDistinct(x *plan.Expr) *plan.Expr {
	s, column := &a.stats, a.column(x)
	if !slices.Contains(s.distinct, column) {
		s.distinct = append(s.distinct, column)
		s.counts = append(s.counts, a.step.Column("distinct "+column.Name, expr.Int, false))
	}
	return s.counts[slices.Index(s.distinct, column)].Expr()
}

// percentScale is the number of decimal places that make a percentage a count of millionths.
const percentScale = 4

// weightDigits widens the type of a percentile of decimals. Tables and Parquet files are made with that type.
const weightDigits = 20

var rankRules = map[string]spec.RankRule{
	"median": spec.Inclusive, "percentile": spec.Inclusive,
	"percentile_exc": spec.Exclusive, "percentile_disc": spec.Discrete,
}

func (a *Set) percentile(x *plan.Expr, call *expr.Call) *plan.Expr {
	b := a.step.Builder
	p := percentile{
		Percentile: spec.Percentile{Rule: rankRules[call.Name], Millionths: spec.WholeRank / 2},
		low:        b.Column("low", x.Type, true), high: b.Column("high", x.Type, true),
		beyond: b.Column("beyond", expr.Int, true),
	}
	if call.Len() > 1 {
		percent, ok := call.NumberArg(1, 0, 100, false)
		if !ok {
			return nil
		}
		percent = b.Coerce(percent, expr.Decimal(3+percentScale, percentScale))
		if percent.Kind != plan.Const {
			call.Errorf(diag.TypeMismatch, "the percentage has more than %d decimal places", percentScale).
				Fixf("round it")
			return nil
		}
		p.Millionths = percent.Value.(int64)
	}
	r := a.stats.rank(x, a.column(x))
	r.percentiles = append(r.percentiles, p)
	if p.Rule == spec.Discrete {
		return p.low.Expr()
	}
	return p.interpolate(b)
}

// rank returns the entry of an argument, which its percentiles share. A column holds its value.
func (s *stats) rank(argument *plan.Expr, column *plan.Column) *ranked {
	for _, r := range s.ranked {
		if sameValue(r.argument, argument) {
			return r
		}
	}
	s.ranked = append(s.ranked, &ranked{argument: argument, value: column})
	return s.ranked[len(s.ranked)-1]
}

// sameValue reports whether two expressions differ at most in the field that they blame for a fault.
func sameValue(x, y *plan.Expr) bool {
	bare := func(e plan.Expr) plan.Expr {
		e.Args, e.Subject = nil, ""
		return e
	}
	return x.Column == y.Column && x.Part == y.Part && reflect.DeepEqual(bare(*x), bare(*y)) &&
		slices.EqualFunc(x.Args, y.Args, sameValue)
}

func (p *percentile) interpolate(b *expr.Builder) *plan.Expr {
	low, high, beyond := p.low.Expr(), p.high.Expr(), p.beyond.Expr()
	if of := low.Type; of.Kind == spec.Decimal {
		scale := max(expr.MinQuotientScale, of.Scale)
		t := expr.Decimal(of.Precision+weightDigits+scale-of.Scale, scale)
		whole, shift := expr.Number(spec.WholeRank), expr.Labelled("shift", t.Scale-of.Scale)
		return silent(b.Call(value.Interpolate, t, b.Widen(low), b.Widen(high), beyond, whole, shift))
	}
	share := expr.Infix(b.Call(value.IntToFloat, expr.Float, beyond), "/", float(spec.WholeRank))
	return b.Call(value.InterpolateFloat, expr.Float, b.Coerce(low, expr.Float), b.Coerce(high, expr.Float), share)
}
