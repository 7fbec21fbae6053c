package engine

import "github.com/sluice-etl/sluice/runtime/value"

// Advise replaces the problem of the fault that was noted last, for a source that knows its cause better.
func (b *Block) Advise(problem string) { b.faults[len(b.faults)-1].problem = problem }

// BadValue notes the fault of an expression, whose operands are spelled by a text.
func (b *Block) BadValue(field string, fault value.Fault, text string) {
	b.Fault(field, fault.Code(), text, fault.InExpression(text))
}
