package excel

import (
	"math"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func TestLimits(t *testing.T) {
	const march1900 = -25508
	for i, edge := range []struct{ held, beyond bool }{
		{HoldsInt(999_999_999_999_999), HoldsInt(1_000_000_000_000_001)},
		{HoldsInt(-1_234_567_890_123_450_000), HoldsInt(math.MinInt64)},
		{HoldsWide(value.Int128{Hi: 5, Lo: 7766279631452241920}), HoldsWide(value.Int128{Hi: 5, Lo: 1})}, // 1e20
		{HoldsWide(value.Widen(-5)), HoldsWide(value.Widen(-1_000_000_000_000_001))},
		{HoldsFloat(0), HoldsFloat(math.NaN())},
		{HoldsFloat(-math.MaxFloat64), HoldsFloat(math.Inf(-1))},
		{HoldsFloat(3e-308), HoldsFloat(2e-308)},
		{HoldsDate(march1900), HoldsDate(march1900 - 1)},
		{HoldsDay(march1900*MicrosPerDay, nil), HoldsDay(march1900*MicrosPerDay-1000, nil)},
		{HoldsTime(-1000), HoldsTime(1001)},
		{HoldsText(strings.Repeat("é", MaxText)), HoldsText(strings.Repeat("😀", MaxText/2+1))},
	} {
		if !edge.held || edge.beyond {
			t.Errorf("edge %d: %+v", i, edge)
		}
	}
}

func TestSheets(t *testing.T) {
	for name, fine := range map[string]bool{
		"Bob's 2026 (net)": true, strings.Repeat("é", 31): true, "tax_x": true, "tax_xd": true,
		"": false, " ": false, strings.Repeat("😀", 16): false, "a:b": false, "'a": false, "history": false,
		"a\n": false, "_x0041_": false, "\xff": false,
	} {
		if err := CheckSheet(name); (err == nil) != fine {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for kind, codes := range map[spec.Kind]map[string]string{
		spec.Float: {
			`#,##0.00 "kg";[Red](#,##0.00);-`: "=", "0.0%": "=", "0.00E+00": "=", "# ?/4": "=", "[$€-407] 0": "=", "£0": "=",
			"[<100]0.0;General": "=", `000\-00`: "=",
			"0 kg": "", `0 "kg`: "", "yyyy": "", "[Pink]0": "", "": "", `"a"`: "", "0;0;0;0": "", `0\`: "",
		},
		spec.Timestamp: {
			"dd.MM.yyyy HH:mm": "dd.mm.yyyy hh:mm", "h:mm AM/PM": "=", `yyyy-mm-dd"T"hh:mm:ss.000`: "=", "[$-407]mmmm": "=",
			"ss.SSS": "", "EEE": "", "yyyy'T'": "", "0.00": "", "[h]:mm": "",
		},
		spec.Bool: {"0": ""},
	} {
		for code, want := range codes {
			if want == "=" {
				want = code
			}
			if got, err := Format(code, spec.Type{Kind: kind}); got != want || (err == nil) != (want != "") {
				t.Errorf("%s of a %s gives %q, %v", code, kind, got, err)
			}
		}
	}
}
