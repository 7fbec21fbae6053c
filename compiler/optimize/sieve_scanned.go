package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// sieveScanned lets a reader that can pass over rows test the key of a join against those of the other side.
//
// Such a row must count just as if the loop had seen it. So nothing may happen to it on its way but being counted, and
// one filter that the reader's own tests decide.
func sieveScanned(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		scan, reads := phase.Source.(*plan.Scan)
		if !reads || !scan.Part.Format.Bounded {
			continue
		}
		ops, whole := trunk(phase.Loops[0].Body)
		known := definitionsIn(ops)
		store, counters, hazards := wayToSieve(scan, ops, known)
		if !whole || store == nil || len(store.Hash) != 1 {
			continue
		}
		key := known.inline(store.Hash[0])
		fields := fieldsOf(scan, []*plan.Column{key.Column})
		if key.Kind != plan.Ref || !isInt64(key.Type) || fields == nil {
			continue
		}
		for _, hazard := range hazards {
			spare(scan, hazard)
		}
		scan.Tests = append(scan.Tests, plan.Test{Field: fields[0], Sieve: store, Counters: counters})
		o.note(phase.Step, "fetches only the rows whose %s has a match in %s, if its other side comes first",
			key.Column.Name, o.name(store.Target.Part.Step))
	}
}

// wayToSieve returns the store that some operators lead to, or nil. With it come the counters of a row that it does
// not keep, and the hazards for which that row vouches.
func wayToSieve(
	scan *plan.Scan, ops []placed, known definitions,
) (store *plan.Store, counters []int, hazards []*plan.Expr) {
	for first := true; ; first = false {
		passed, rest := onlyCounted(ops)
		if counters = append(counters, passed...); len(rest) == 0 {
			return store, counters, hazards
		}
		op := rest[0].Op
		ops = rest[1:]
		filter, _ := asFilter(op)
		count, counts := op.(*plan.Count)
		stored, stores := op.(*plan.Store)
		switch {
		case first && filter != nil && isDecided(scan, known.inline(filter.When)):
		case counts && count.By == nil && canSpare(scan, known.inline(count.When)):
			hazards = append(hazards, known.inline(count.When))
		case stores && store == nil && stored.Sieved:
			store = stored
		default:
			return nil, nil, nil
		}
	}
}

// isDecided reports whether the tests of a reader are all that a filter asks.
func isDecided(scan *plan.Scan, drops *plan.Expr) bool {
	tests, _ := withoutSpared(scan, testsFor(drops, false))
	return !slices.ContainsFunc(tests, func(test *plan.Expr) bool { return soleField(scan, test) < 0 })
}
