package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
)

// A row that a lookup rejects has its effect, whatever a later filter says. So a test that has passed such a lookup
// takes a hazard with it, and drops no row of which that is true.
//
// One side of a join cannot tell whether a hazard is true if the lookup's key comes from the other. But if that other
// side has been read first, and the hazard was true of none of its rows, then it is true of no pair. That side vouches.

// hazard is true of a row that a lookup may reject.
type hazard struct {
	*plan.Expr
	// step is the lookup. Fails says that a reject ends the run.
	step  int
	fails bool
}

// duty is a hazard for which the rows at an inlet are to be counted.
type duty struct {
	hazard
	voucher *plan.Voucher
}

// crossing takes hazards from the start of a loop to its inlets. Many tests share one, and then share its outcome too.
type crossing struct {
	*moving
	loop  *plan.Loop
	known definitions
	done  map[*plan.Inlet]map[*plan.Expr]*plan.Expr
}

// cross returns a hazard as an inlet has it. Its expression is nil if there is no way to tell there.
func (c *crossing) cross(h hazard, inlet *plan.Inlet) hazard {
	if c.done[inlet] == nil {
		c.done[inlet] = map[*plan.Expr]*plan.Expr{}
	}
	crossed, isDone := c.done[inlet][h.Expr]
	if !isDone {
		if crossed = c.own(h, inlet); crossed == nil {
			crossed = c.doubt(h)
		}
		c.done[inlet][h.Expr] = crossed
	}
	h.Expr = crossed
	return h
}

// own returns a hazard in terms of an inlet's own rows, or nil.
func (c *crossing) own(h hazard, inlet *plan.Inlet) *plan.Expr {
	return c.at(c.known.inline(h.Expr), inlet, c.loop, true)
}

// doubt finds an inlet that can vouch, or returns nil. A shard must guess that it will, and the rows that a wrong guess
// has dropped must be of no use to later rounds. So no step may take the rejects.
func (c *crossing) doubt(h hazard) *plan.Expr {
	for _, inlet := range c.loop.Inlets {
		if own := c.own(h, inlet); own != nil && h.fails {
			h.Expr = own
			d := duty{h, &plan.Voucher{}}
			c.duties[inlet] = append(c.duties[inlet], d)
			return &plan.Expr{Kind: plan.Doubt, Type: expr.Bool, Value: d.voucher}
		}
	}
	return nil
}

// passOn hands a duty to an earlier inlet, where there are mostly fewer rows, and reports whether it could.
func (c *crossing) passOn(d duty) bool {
	for _, inlet := range c.loop.Inlets {
		if own := c.own(d.hazard, inlet); own != nil && c.loop.Gate == nil {
			d.Expr = own
			c.duties[inlet] = append(c.duties[inlet], d)
			return true
		}
	}
	return false
}

// vouchers returns those that the test relies on.
func (t filterTest) vouchers() (all []*plan.Voucher) {
	for _, h := range t.hazards {
		if voucher, doubts := h.Value.(*plan.Voucher); doubts {
			all = append(all, voucher)
		}
	}
	return all
}

// preferVouchers has each phase ask to follow those that could vouch for it.
func (m *moving) preferVouchers() {
	m.eachInlet(func(inlet *plan.Inlet, _ *plan.Phase) {
		for _, test := range m.early[inlet] {
			for _, voucher := range test.vouchers() {
				inlet.Phase.Prefers = lists.AppendNew(inlet.Phase.Prefers, voucher.Phase)
			}
		}
	})
}

// vouchAt counts the rows at an inlet for the duties that some test relies on.
func (m *moving) vouchAt(inlet *plan.Inlet, phase *plan.Phase) {
	for _, d := range m.duties[inlet] {
		relies := func(other *plan.Phase) bool { return slices.Contains(other.Vouchers, d.voucher) }
		if lists.Find(m.Plan.Phases, relies) == nil {
			continue
		}
		d.voucher.Counter = m.Plan.Counters
		m.Plan.Counters++
		m.provide(inlet.Phase, d.Expr)
		putBefore(inlet, &plan.Count{Counter: d.voucher.Counter, When: d.Expr})
		step := phase.Balances[inlet.Balance].Step
		m.note(step, "notes whether %s could reject any of the %s; if not, filters can pass it on the other side",
			m.name(d.step), m.rowsAt(inlet, step))
	}
}
