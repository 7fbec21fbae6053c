package draft

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/database"
)

func TestADraftHoldsNoPartOfAPassword(t *testing.T) {
	for address, want := range map[string]string{
		"postgres://etl:secret@db:5432/shop":           "postgres://etl@db:5432/shop",
		"postgres://etl:se/c@r#et@db/shop":             "postgres://etl@db/shop",
		"postgres://etl@db:5432/shop?password=se@cret": "postgres://etl@db:5432/shop",
		"postgres://db:5432/shop?user=etl@example":     "postgres://db:5432/shop?user=etl%40example",
	} {
		if got, _, err := withoutPassword(address); got != want || err != nil {
			t.Errorf("%s becomes %s, and not %s: %v", address, got, want, err)
		}
	}
}

func TestACopyTellsOfAKeyThatCouldMergeRows(t *testing.T) {
	columns := func(names string) (all []database.Column) { // a star marks a part of the key
		for i, name := range strings.Fields(names) {
			var c database.Column
			if c.Name = strings.TrimSuffix(name, "*"); c.Name != name {
				c.Key = i + 1
			}
			all = append(all, c)
		}
		return all
	}
	for _, c := range []struct {
		source, target string
		merges         bool
	}{
		{"a b", "a* b", true}, {"a* b*", "a*", true}, {"a* b", "a b*", true},
		{"a* b", "a* b", false}, {"a* b", "a b", false}, {"a* b", "a* b*", false}, {"a*", "a b*", false},
	} {
		table := &copiedTable{columns: columns(c.source)}
		table.fitTo(columns(c.target))
		told := slices.ContainsFunc(table.checks, func(check string) bool { return strings.Contains(check, "only the last") })
		if told != c.merges {
			t.Errorf("from %s to %s: %q", c.source, c.target, table.checks)
		}
	}
}
