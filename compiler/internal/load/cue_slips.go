package load

import (
	"math/big"
	"regexp"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// This file keeps what is written in CUE from silently meaning something other than it would in YAML.

var bareDate = regexp.MustCompile(`^(\d{4}-\d\d(-\d\d)?|\d\d?/\d\d?/\d{4}|\d\d?-\d\d?-\d{4}|\d{4}/\d\d/\d\d)$`)

// refuseDates reports the dates without quotes in a file: 2024-10-15 is 1999.
func (c *cueReader) refuseDates(syntax *ast.File, f *file) {
	ast.Walk(syntax, func(n ast.Node) bool {
		if _, isArithmetic := n.(*ast.BinaryExpr); !isArithmetic {
			return true
		}
		written := f.source.Text[n.Pos().Offset():n.End().Offset()]
		if !bareDate.Match(written) {
			return true
		}
		c.errorf(f.pos(n.Pos().Offset()), diag.BadValue, "without quotes, %s is arithmetic", written).
			Fixf(`write "%s"; or, if it is arithmetic, put spaces around the signs`, written)
		return false
	}, nil)
}

// refuseHidden reports a hidden field that nothing uses, and that is therefore meant as a key, such as the column _id.
func (c *cueReader) refuseHidden(name string, v cue.Value) {
	if field := writtenField(conjuncts(v)); field != nil && !c.used[name] && v.Kind()&^cue.BoolKind != 0 {
		c.errorf(c.placeOf(field.Pos()), diag.BadValue, "CUE leaves out %s, since it starts with _", name).
			Fixf(`write the key in double quotes, "%s", or remove it`, name)
	}
}

// formatNumber gives a number an exponent only if it was written with one. CUE makes 1E-7 of 0.0000001, and an
// expression would take that for a float.
func formatNumber(v cue.Value, written ast.Node) string {
	const mostPlaces = 76
	spelled, _ := v.MarshalJSON() // a number always can
	text, sign := string(spelled), ""
	if !strings.Contains(text, "E") {
		return text
	}
	if negative, ok := written.(*ast.UnaryExpr); ok && negative.Op == token.SUB {
		written, sign = negative.X, "-"
	}
	if literal, ok := written.(*ast.BasicLit); ok && strings.ContainsAny(literal.Value, "eE") {
		return sign + strings.ReplaceAll(literal.Value, "_", "")
	}
	exponent, _ := v.MantExp(nil)
	if max(exponent, -exponent) > mostPlaces {
		return text
	}
	exact, _ := new(big.Rat).SetString(text)
	return exact.FloatString(max(-exponent, 0))
}
