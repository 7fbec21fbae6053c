package pipeline

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// typeNamed returns one of Hop's types.
func (t *transform) typeNamed(name, mask string) formula.Type {
	typ, known := formula.TypeOf(name, mask)
	if !known {
		t.Refusef("the type %s is not supported", name)
	}
	return typ
}

// declaredType returns the type of a field as most transforms declare one.
func (t *transform) declaredType(n *tree.Node) formula.Type {
	typ := t.typeNamed(n.Text("type", "value_type", "hopType"), t.Setting(n.Text("format", "conversion_mask", "mask", "formatMask")))
	typ.Decimal, typ.Grouping = n.Text("decimal", "decimal_symbol", "decimalSymbol"), n.Text("group", "grouping_symbol", "groupingSymbol")
	typ.Length, typ.Precision = n.Int(-1, "length", "value_length"), n.Int(-1, "precision", "value_precision")
	typ.Rounding = n.Word("roundingType")
	if currency := n.Text("currency", "currency_symbol"); currency != "" {
		typ.Mask = strings.ReplaceAll(typ.Mask, "¤", currency)
	}
	return typ
}

// literal returns a value that stands in the definition as Sluice spells it, or a template if it has variables.
func (t *transform) literal(text string, typ formula.Type) string {
	template := t.Template(text)
	fixed, isFixed := formula.Fixed(template)
	if !isFixed {
		return template
	}
	literal, err := formula.Literal(fixed, typ)
	if err != nil {
		t.Refusef("%v", err)
		return template
	}
	return spec.Escape(literal)
}

// constant returns the expression for a value that stands in the definition. An empty one is null.
func (t *transform) constant(text string, typ formula.Type) string {
	literal := t.literal(text, typ)
	fixed, isFixed := formula.Fixed(literal)
	switch {
	case !isFixed && typ.Kind == formula.String:
		return formula.Template(literal)
	case !isFixed:
		return formula.Parse(formula.BlankAsNull(formula.Template(literal)), typ)
	case fixed == "":
		return typ.Cast(formula.Null, "")
	}
	return formula.Constant(fixed, typ)
}
