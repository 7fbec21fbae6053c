package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var intBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// newColumn describes a column by the name of its type, and by its whole declaration.
func newColumn(name, base, declared string) driver.Column {
	c := driver.Column{Name: name, Declared: declared, Nullable: true, Kind: spec.String}
	var size, scale int
	sizes := 0
	if _, text, found := strings.Cut(declared, "("); found {
		sizes, _ = fmt.Sscanf(text, "%d,%d", &size, &scale) // what is missing stays 0
	}
	switch base {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		c.Kind, c.Min, c.Max = spec.Int, math.MinInt64>>(64-intBits[base]), math.MaxInt64>>(64-intBits[base])
		if strings.Contains(declared, "unsigned") {
			c.Min, c.Max = 0, math.MaxInt64>>max(63-intBits[base], 0)
		}
		if declared == "tinyint(1)" {
			c.Declared, c.Truth = "boolean", true
		}
	case "bit":
		c.Kind, c.Max, c.Packed = spec.Int, math.MaxInt64>>max(63-size, 0), true
	case "year":
		c.Kind, c.Min, c.Max = spec.Int, 1901, 2155
	case "decimal":
		c.Kind, c.Precision, c.Scale = spec.Decimal, size, scale
	case "float", "double":
		if c.Kind, c.FloatBits = spec.Float, 64; base == "float" {
			c.FloatBits = 32
		}
		if sizes == 2 {
			c.Precision, c.Scale = size, scale
		}
	case "date":
		c.Kind = spec.Date
	case "datetime", "timestamp":
		c.Kind, c.Scale, c.Zoned = spec.Timestamp, size, base == "timestamp"
	case "char", "varchar":
		c.Chars = size
	}
	return c
}

func (s *session) Describe(ctx context.Context, name driver.Name) (*driver.Table, error) {
	var failure error
	// ask takes a query whose two parameters are the schema and the table.
	ask := func(sql string) [][]string {
		rows, err := driver.Ask(ctx, s, sql, name.Schema, name.Table)
		failure = cmp.Or(failure, err)
		return rows
	}
	const schema = "coalesce(nullif(?, ''), database())"
	const here = " table_schema = " + schema + " AND table_name = ? "

	found := ask(`SELECT engine, (SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine)
		FROM information_schema.tables t WHERE` + here)
	if found == nil {
		return nil, failure
	}
	t := &driver.Table{Name: name}
	if found[0][1] == "NO" {
		t.Unsafe = fmt.Sprintf("its engine, %s, cannot roll back, so a failed run would leave it half written; use InnoDB", found[0][0])
	}
	for _, row := range ask(`SELECT column_name, data_type, column_type, is_nullable, column_default IS NULL, lower(extra), character_octet_length
		FROM information_schema.columns WHERE` + here + `ORDER BY ordinal_position`) {
		c := newColumn(row[0], row[1], row[2])
		extra := strings.Fields(row[5])
		c.Nullable, c.Generated = row[3] == "YES", slices.Contains(extra, "generated")
		c.Required = !c.Nullable && row[4] == "1" && !c.Generated && !slices.Contains(extra, "auto_increment") && row[1] != "enum"
		if strings.HasSuffix(row[1], "text") {
			c.Bytes, _ = strconv.Atoi(row[6]) // a size that is not given stays unbounded
		}
		t.Columns = append(t.Columns, c)
	}
	t.AddKeys(ask(`SELECT index_name, column_name, index_name = 'PRIMARY' FROM information_schema.statistics
		WHERE` + here + `AND non_unique = 0 ORDER BY index_name, seq_in_index`))
	t.Triggers = ask(`SELECT 1 FROM information_schema.triggers WHERE event_object_schema = `+schema+` AND event_object_table = ?`) != nil
	for _, row := range ask(`SELECT table_name, delete_rule FROM information_schema.referential_constraints
		WHERE unique_constraint_schema = ` + schema + ` AND referenced_table_name = ?`) {
		if row[0] == name.Table {
			t.Recursive = true
		} else if row[1] != "RESTRICT" && row[1] != "NO ACTION" {
			t.Cascades = append(t.Cascades, row[0])
		}
	}
	return t, failure
}
