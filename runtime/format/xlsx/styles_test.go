package xlsx

import "testing"

func TestFormatsThatPadACode(t *testing.T) {
	for code, digits := range map[string]uint8{
		`00000`: 5, `00000\-0000`: 9, `000-00-0000`: 9, `000\.000\.000\-00`: 11, `000\ 00`: 5, `00"-"000`: 5,
		`0`: 0, `0.00`: 0, `00.00`: 0, `0\ 00/00`: 0, `00;\-00`: 0,
	} {
		if got := parseNumberFormat(code); got != (numberFormat{digits: digits}) {
			t.Errorf("%s has the look %+v, want a number of %d digits", code, got, digits)
		}
	}
}
