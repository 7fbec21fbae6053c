package formula

import "testing"

func TestLiteral(t *testing.T) {
	for _, c := range []struct{ typ, mask, decimal, text, want string }{
		{"Integer", " #", "", " 007", "7"},
		{"Integer", "", "", "12.7", "12"},
		{"Integer", "#,##0", "", "1,234", "1234"},
		{"Integer", "", "", "1,234", "error"},
		{"Number", "#,##0.00", ",", "-1.234,50", "-1234.50"},
		{"Number", "$0.00;($0.00)", "", "($1.50)", "-1.50"},
		{"Number", "0%", "", "12%", "12E-2"},
		{"Number", "", "", ".5", "0.5"},
		{"Number", "", "", "-", "error"},
		{"Boolean", "", "", "yes", "true"},
		{"Boolean", "", "", "on", "false"},
		{"Date", "dd/MM/yyyy", "", "3/4/2024 and so on", "2024-04-03"},
		{"Date", "dd/MM/yyyy", "", "31/02/2024", "error"},
		{"Date", "yyyyMMdd-HHmmss.SSS", "", "20240105-101112.5", "2024-01-05 10:11:12.005"},
		{"Date", "EEE d MMM yy h:mm a", "", "Fri 5 Jan 24 12:30 AM", "2024-01-05 00:30:00"},
		{"Date", "yyyy-MM-dd'T'HH:mmXXX", "", "2024-01-05T10:00-01:30", "2024-01-05 11:30:00"},
		{"Date", "", "", "2024/01/05 10:00:00.000", "2024-01-05 10:00:00"},
		{"Timestamp", "", "", "2024-01-05 10:00:00.25", "2024-01-05 10:00:00.25"},
	} {
		typ, _ := TypeOf(c.typ, c.mask)
		typ.Decimal = c.decimal
		got, err := Literal(c.text, typ)
		if err != nil {
			got = "error"
		}
		if got != c.want {
			t.Errorf("%q as %s %q is %s, want %s", c.text, c.typ, c.mask, got, c.want)
		}
	}
}

func TestBrackets(t *testing.T) {
	for _, c := range [][2]string{
		{And(Or("a", "b"), "c == 1"), "(a or b) and c == 1"},
		{Infix("*", Infix("+", "a", "b"), Call("f", "c + d"), Text("e f")), `(a + b) * f(c + d) * "e f"`},
		{And(Text(`" or `), Not("a")), "`\" or ` and not a"},
		{If("a ?? false", "b", If("c", "d", "e")), "(a ?? false) ? b : c ? d : e"},
		{Infix("+", Name("in"), Name("a b")), `field("in") + field("a b")`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
