package rowpath

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for rows, want := range map[string]Path{
		"": nil, "[]": nil, "data[]": {"data"}, "[].items[]": {"items"}, "[][]": {""},
		"a.b[].c[][]": {"a.b", "c", ""}, "line items[]": {"line items"}, "$values[]": {"$values"},
	} {
		if got, err := Parse(rows); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v", rows, got, err)
		}
	}
	for rows, want := range map[string]string{
		"data": "must end", "data[].a": "must end", "data[*]": "must end", ".data[]": "first key", "$.data[]": "first key",
		"a[0].b[]": "between", "a[]b[]": "needs a point", "a..b[]": "missing", "a.[]": "missing", "a[].[]": "missing",
		"a" + strings.Repeat("[]", MaxLevels+1): "limit",
	} {
		if _, err := Parse(rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", rows, err)
		}
	}
}

func TestColumn(t *testing.T) {
	path := Path{"result.data", "items"}
	for column, want := range map[string]Column{
		"sku": {2, "sku"}, ".": {2, ""}, "../id": {1, "id"}, "../tags[0]": {1, "tags[0]"}, "items": {2, "items"},
		"../../result.page": {0, "result.page"}, "../items_count": {1, "items_count"},
	} {
		if got, err := path.Column(column); err != nil || got != want {
			t.Errorf("%q gives %v, %v", column, got, err)
		}
	}
	for column, want := range map[string]string{
		"../../../a": "only 2", "../": "missing", "..": "missing", "tags[]": "one value", "../items": "come from",
		"../items[0].sku": "come from", "../../result": "come from", "../.": "come from",
	} {
		if _, err := path.Column(column); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", column, err)
		}
	}
	if got, err := Path(nil).Column("../id"); err != nil || got != (Column{0, "../id"}) {
		t.Errorf("without rows, ../id gives %v, %v", got, err)
	}
}

// FuzzPath checks that whatever is accepted can be spelled and read again.
func FuzzPath(f *testing.F) {
	f.Add("data[].items[]", "../../meta.page")
	f.Add("[][].a.b[][]", ".")
	f.Add("", "a[0]")
	f.Fuzz(func(t *testing.T, rows, column string) {
		path, err := Parse(rows)
		if err != nil {
			return
		}
		// Only after a [] can the first key be $.
		again, err := Parse(path.String())
		if !strings.HasPrefix(path.String(), "$.") && (err != nil || !slices.Equal(again, path)) {
			t.Fatalf("%q is spelled %q, which gives %q, %v", rows, path.String(), again, err)
		}
		place, err := path.Column(column)
		if err != nil {
			return
		}
		if again, err := path.Column(path.Spell(place)); err != nil || again != place || place.Level < 0 {
			t.Fatalf("%q under %q is %v, and then %v, %v", column, rows, place, again, err)
		}
	})
}
