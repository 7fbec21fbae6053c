package database_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestAValueOfAnotherTypeThanItsColumnsIsRejected(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
		b.exec("CREATE TABLE t (note text, mixed, numbers, raw blob)",
			"INSERT INTO t VALUES ('a', '1', 1, x'61'), (x'61', '1', 1, NULL), ('a', 1, 1, NULL), (NULL, NULL, 1.5, "+
				"NULL)")
		b.readErrors = "9"
		o := b.read(from("t", "note mixed numbers raw")).succeeds().rejected("2 MIXED_TYPES", "3 MIXED_TYPES")
		b.equal("rows", o.rows, "a|1|1|a", "NULL|NULL|1.5|NULL")
		b.read(from("t", "numbers:float")).succeeds().rejected()

		const cast = "SELECT CAST(note AS text) AS note, CAST(mixed AS text) AS mixed FROM t"
		o = b.read(spec.ReadTable{Fields: fields("note mixed"), Query: cast}).succeeds().rejected()
		b.equal("rows", o.rows, "a|1", "a|1", "a|1", "NULL|NULL")
	})
}
