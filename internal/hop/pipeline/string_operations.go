package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
)

func calls(function string) func(string) string {
	return func(x string) string { return formula.Call(function, x) }
}

func removes(parts ...string) func(string) string {
	return func(x string) string {
		for _, part := range parts {
			x = formula.Replace(x, part, "")
		}
		return x
	}
}

func unescapeXML(x string) string {
	return formula.Replace(x, "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'", "&amp;", "&")
}

func inCDATA(x string) string { return formula.Infix("+", `"<![CDATA["`, x, `"]]>"`) }

func escapeSQL(x string) string { return formula.Replace(x, "'", "''") }

// stringOperationsBy has the operations of each option, by Hop's word for them.
var stringOperationsBy = map[string]map[string]func(string) string{
	"lower_upper": {"lower": calls("lower"), "upper": calls("upper")},
	"init_cap":    {"yes": calls("title"), "y": calls("title")},
	"mask_xml":    {"escapexml": calls("escape_xml"), "cdata": inCDATA, "unescapexml": unescapeXML, "escapesql": escapeSQL},
	"digits":      {"digits_only": calls("only_digits"), "remove_digits": calls("remove_digits")},
	"remove_special_characters": {
		"cr": removes("\r"), "lf": removes("\n"), "crlf": removes("\r", "\n"), "tab": removes("\t"), "espace": removes(" "), "space": removes(" "),
	},
}

func stringOperations(t *transform) {
	t.read()
	columns := t.rows.columns()
	for _, n := range t.All("fields/field") {
		f := t.field(n.Text("in_stream_name"))
		x := formula.Trim(f.text(), n.Word("trim_type"))
		apply := func(options ...string) {
			for _, option := range options {
				if operation, known := stringOperationsBy[option][n.Word(option)]; known {
					x = operation(x)
				} else if !slices.Contains([]string{"", "none", "no", "n"}, n.Word(option)) {
					t.Refusef("the operation %s is not supported", n.Text(option))
				}
			}
		}
		apply("lower_upper")
		side, fill, width := n.Word("padding_type"), t.Template(n.Text("pad_char")), n.Text("pad_len")
		if (side == "left" || side == "right") && (n.Int(0, "pad_len") > 0 || strings.Contains(width, "${")) {
			x = formula.Call("pad_"+side, formula.BlankAsNull(x), t.constant(width, intType), formula.Template(fill))
		}
		apply("init_cap", "mask_xml", "digits", "remove_special_characters")
		columns = setColumn(columns, f, t.Setting(n.Text("out_stream_name")), x)
	}
	t.reshape("", columns)
}

// setColumn puts a text in a new field, or without a name in the field that it was made from.
func setColumn(columns []column, from field, name, text string) []column {
	at := slices.IndexFunc(columns, func(c column) bool { return c.name == from.name })
	if name == "" && at >= 0 {
		typ := textType
		typ.Length = from.Length
		columns[at] = column{computed(from.name, typ), text}
		return columns
	}
	return addColumn(columns, column{computed(cmp.Or(name, from.name), textType), text})
}
