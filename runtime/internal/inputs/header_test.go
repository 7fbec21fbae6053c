package inputs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestBind(t *testing.T) {
	for _, c := range []struct{ fields, header, want string }{
		{"order_id,qty", "QTY,x,x,Order\u00a0Id", "[3 0]"},
		{"a b,a_b", "a_b,a b", "[1 0]"},
		{"a_b,ab", "A B,ab", "[0 1]"},
		{"é,é", "É", "[0 0]"},
		{"a b,a_b", "AB", `column "a_b" is missing; the columns found are "AB"; if a file may lack a column, set optional: true on its field`},
		{"id", "ID,Id", `column "id" is in the header more than once (set the field's position to 1 or 2); the columns found are "ID", "Id"`},
		{"_", "x,", `column "_" is missing; the columns found are "x", ""`},
		{"amount", "id,Amont", `column "amount" is missing (the nearest is "Amont"; to read that one, set the field's column); the columns found are "id", "Amont"`},
		{"amount", strings.Repeat("x,", 44) + "x", `column "amount" is missing; the columns found are ` + strings.Repeat(`"x", `, 40) + "and 5 more"},
	} {
		var fields []spec.Field
		for name := range strings.SplitSeq(c.fields, ",") {
			fields = append(fields, spec.Field{Name: name})
		}
		binding := inputs.Bind(fields, strings.Split(c.header, ","))
		got := binding.Problem()
		if got == "" {
			got = fmt.Sprint(binding.Columns)
		}
		if got != c.want {
			t.Errorf("%s in %s:\n got %s\nwant %s", c.fields, c.header, got, c.want)
		}
	}
}
