package sqlite

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// A database in UTF-16 gets its values by SQLite's own calls.
func TestValuesThatAreStoredInPlaceAreThoseThatAreBound(t *testing.T) {
	var held [2][]string
	for i, encoding := range []string{"UTF-16le", "UTF-8"} {
		s := open(t, filepath.Join(t.TempDir(), "test.db"), "PRAGMA encoding = '"+encoding+"'",
			"CREATE TABLE t (a, b real, c text, d numeric, e int); BEGIN")
		table, err := s.Describe(t.Context(), driver.Name{Table: "t"})
		if err != nil {
			t.Fatal(err)
		}
		load := &driver.Load{Table: table, BatchSize: 1000}
		for k := range table.Columns {
			load.Columns = append(load.Columns, &table.Columns[k])
		}
		random := rand.New(rand.NewPCG(20, 0))
		rows := make([]driver.Row, 1500)
		for r := range rows {
			for range load.Columns {
				text := strings.Repeat([]string{"é", "1", "\x00", " "}[random.IntN(4)], random.IntN(5))
				rows[r].Values = append(rows[r].Values, []driver.Value{
					{}, driver.Whole(driver.Int, int64(random.Uint64())>>random.IntN(64)),
					driver.FloatValue(float64(random.IntN(99)) / 4), driver.Whole(driver.Date, random.Int64N(9999)),
					{Kind: driver.String, Text: text}, {Kind: driver.Bytes, Text: text},
				}[random.IntN(6)])
			}
			rows[r].Encoded = encode(nil, load, rows[r].Values)
		}
		if err := s.Load(t.Context(), load, rows, nil); err != nil {
			t.Fatal(err)
		}
		held[i], _ = list(s.Query(t.Context(), driver.Query{SQL: "SELECT * FROM t"}))
		if inPlace := s.loaders[load].bulk.inPlace; inPlace != (i == 1) || len(held[i]) != len(rows) {
			t.Errorf("%s: %d rows, in place: %v", encoding, len(held[i]), inPlace)
		}
	}
	if diff := cmp.Diff(held[0], held[1]); diff != "" {
		t.Errorf("-bound +stored:\n%.2000s", diff)
	}
}
