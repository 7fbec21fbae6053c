package diag

import (
	"strings"
	"testing"
)

func TestMeant(t *testing.T) {
	candidates := strings.Fields("upper lower min max lag ln year last least length sign sha256 starts_with " +
		"pivot read_csv write_csv read_xml")
	foreign := []Foreign{{Names: "len char_length", Ours: "length"}, {Names: "sin", Ours: "there is none"}}
	for name, want := range map[string]string{
		"uper": "upper", "lowre": "lower", "lenght": "length", "lengtg": "length", "StartsWith": "starts_with",
		"raed_csv": "read_csv", "read_cvs": "read_csv", "pivott": "pivot", "CharLength": "length",
		"mix": "", "log": "", "near": "", "power": "", "unpivot": "", "write_xml": "", "read_tsv": "", "sha254": "",
		"leat": "least", "leaast": "least", "lesat": "least", "sin": "", "": "",
	} {
		if _, got := Meant(name, candidates, foreign); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
