package lower

import (
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// exactInstant keeps the offset, since whoever reads a timestamp back may be in another zone.
const exactInstant = "yyyy-MM-dd HH:mm:ss.SSSSSSXXX"

// HandedOver spells a value as it passes between the definitions of a workflow.
func (p *Pipeline) HandedOver(e *plan.Expr) *plan.Expr {
	if e.Type != expr.Timestamp {
		return p.Text(e)
	}
	text, _ := p.Convert(e, expr.String, expr.Format{Mask: exactInstant}) // the mask is sound
	return text
}
