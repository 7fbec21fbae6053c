package pipeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/formula"
)

// digestSizes has the bytes of each digest.
var digestSizes = map[string]int{"md5": 16, "sha1": 20, "sha256": 32, "sha384": 48, "sha512": 64}

func checksum(t *transform) {
	t.read()
	fields := t.fields("fields/field/name")
	if len(fields) == 0 {
		fields = t.rows.fields
	}
	function, form := strings.ReplaceAll(cmp.Or(t.Word("checksumtype"), "crc32"), "-", ""), t.Word("resultType")
	size, isDigest := digestSizes[function]
	if !isDigest && function != "crc32" && function != "adler32" || isDigest && form == "binary" {
		t.Refusef("a %s checksum with a %s result is not supported", t.Text("checksumtype"), form)
	}
	sum, name := formula.Call(function, t.checksumInput(fields)), t.Setting(t.Text("resultfieldName"))
	values := emit.Block()
	switch {
	case !isDigest:
		values.Set(t.rows.add(intField(name)), sum)
	case form == "hexadecimal":
		values.Set(t.rows.add(textField(name)), sum)
	default: // the bytes as numbers, with dashes between them
		digest := t.rows.addHelper(name+"_hex", textType)
		bytes := make([]string, size)
		for i := range bytes {
			bytes[i] = fmt.Sprintf("string(from_hex(substring(%s, %d, 2)))", formula.Name(digest), 2*i+1)
		}
		values.Set(digest, sum).Set(t.rows.add(textField(name)), strings.Join(bytes, " + \"-\" +\n"))
	}
	t.step("compute", values)
}

// checksumInput returns the text that is summed, which is null if all the fields are. Hop ignores their masks here.
func (t *transform) checksumInput(fields []field) string {
	prefix, separator := t.Template(t.Text("prefix")), t.Template(t.Text("separator"))
	suffix := t.Template(t.Text("suffix"))
	var parts, nulls []string
	if prefix != "" {
		parts = append(parts, formula.Template(prefix))
	}
	for i, f := range fields {
		if i > 0 && separator != "" {
			parts = append(parts, formula.Template(separator))
		}
		f = f.current()
		switch {
		case f.Kind.IsTime():
			t.Differsf("the date %s is summed as Java spells it in UTC; "+
				"on a machine in another zone, Hop's sum differs", f.name)
			parts = append(parts, formula.Call("format", f.as(timestampType), `"EEE MMM dd HH:mm:ss z yyyy"`))
		case f.Kind == formula.Float || f.Kind == formula.Decimal:
			t.Differsf("%s is summed as Sluice writes it, which for some numbers is not as Java does", f.name)
			fallthrough
		default:
			parts = append(parts, f.ref())
		}
		nulls = append(nulls, isNull(f.ref()).expression)
	}
	if suffix != "" {
		parts = append(parts, formula.Template(suffix))
	}
	if len(parts) == 1 && len(fields) == 1 && fields[0].Kind == formula.String {
		return parts[0]
	}
	return formula.If(formula.And(nulls...), formula.Null, formula.Call("concat", parts...))
}
