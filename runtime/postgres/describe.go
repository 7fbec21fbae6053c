package postgres

import (
	"context"
	"fmt"
	"math"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The types whose binary form this package writes.
const (
	boolOID        = 16
	byteaOID       = 17
	int8OID        = 20
	int2OID        = 21
	int4OID        = 23
	textOID        = 25
	jsonOID        = 114
	float4OID      = 700
	float8OID      = 701
	charOID        = 1042
	varcharOID     = 1043
	dateOID        = 1082
	timestampOID   = 1114
	timestamptzOID = 1184
	numericOID     = 1700
)

var types = map[uint32]driver.Column{
	boolOID:        {Declared: "bool", Kind: spec.Bool},
	int2OID:        {Declared: "int2", Kind: spec.Int, Min: math.MinInt16, Max: math.MaxInt16},
	int4OID:        {Declared: "int4", Kind: spec.Int, Min: math.MinInt32, Max: math.MaxInt32},
	int8OID:        {Declared: "int8", Kind: spec.Int, Min: math.MinInt64, Max: math.MaxInt64},
	float4OID:      {Declared: "float4", Kind: spec.Float, FloatBits: 32},
	float8OID:      {Declared: "float8", Kind: spec.Float, FloatBits: 64},
	numericOID:     {Declared: "numeric", Kind: spec.Decimal},
	dateOID:        {Declared: "date", Kind: spec.Date},
	timestampOID:   {Declared: "timestamp", Kind: spec.Timestamp, Scale: 6},
	timestamptzOID: {Declared: "timestamptz", Kind: spec.Timestamp, Scale: 6, Zoned: true},
	textOID:        {Declared: "text", Kind: spec.String},
	varcharOID:     {Declared: "varchar", Kind: spec.String},
	charOID:        {Declared: "bpchar", Kind: spec.String},
	jsonOID:        {Declared: "json", Kind: spec.String},
	byteaOID:       {Declared: "bytea", Kind: spec.String},
}

// newColumn describes a column by its type. One of a type that is not in the list takes text, which the server
// parses; its Wire is 0.
func newColumn(name string, oid uint32, modifier int) driver.Column {
	c, known := types[oid]
	if c.Name, c.Nullable = name, true; !known {
		c.Kind = spec.String
		return c
	}
	const header = 4 // the modifier of a type of varying length counts it
	switch c.Wire = oid; {
	case modifier < 0:
	case oid == numericOID:
		c.Precision, c.Scale = (modifier-header)>>16, int(int16((modifier-header)<<5)>>5) // the scale is signed, in 11 bits
	case c.Kind == spec.Timestamp:
		c.Scale = modifier
	case c.Kind == spec.String:
		c.Chars = modifier - header
	}
	return c
}

const tableQuery = `
WITH family AS (SELECT to_regclass($1)::oid AS oid UNION SELECT relid FROM pg_partition_tree(to_regclass($1)))
SELECT c.oid,
	c.relkind = 'v' OR c.relrowsecurity OR c.relhasrules,
	c.relkind = 'v' OR c.relhasrules OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE family) AND NOT tgisinternal),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid IN (TABLE family) AND condeferrable),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND confrelid = c.oid),
	(SELECT count(*) = 1 FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion))
FROM pg_class c WHERE c.oid = to_regclass($1) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`

// columnQuery follows domains down to their base types.
const columnQuery = `
WITH RECURSIVE based AS (
	SELECT attnum, atttypid AS type, atttypmod AS modifier, false AS has_default
	FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, typbasetype, greatest(modifier, typtypmod), has_default OR typdefault IS NOT NULL
	FROM based JOIN pg_type ON oid = type WHERE typtype = 'd'
)
SELECT attname, type, modifier, format_type(atttypid, atttypmod), format_type(type, -1), attnotnull,
	atthasdef OR has_default OR attidentity <> '', attgenerated <> ''
FROM based JOIN pg_attribute USING (attnum) JOIN pg_type ON pg_type.oid = type
WHERE attrelid = $1 AND typtype <> 'd' ORDER BY attnum`

const keyQuery = `
SELECT indexrelid, attname, indisprimary::int
FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY AS k(number, place)
	LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND place <= indnkeyatts
ORDER BY indexrelid, place`

const cascadeQuery = `
SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
WHERE confrelid = $1 AND conrelid <> confrelid AND conparentid = 0 AND confdeltype IN ('c', 'n', 'd')`

const yes = "t"

func (s *session) Describe(ctx context.Context, name driver.Name) (*driver.Table, error) {
	found, err := driver.Ask(ctx, s, tableQuery, name.Quoted(driver.Quote))
	if len(found) == 0 || err != nil {
		return nil, err
	}
	oid, facts := found[0][0], found[0][1:]
	t := &driver.Table{
		Name: name, Indirect: facts[0] == yes, Triggers: facts[1] == yes,
		Deferred: facts[2] == yes, Recursive: facts[3] == yes, OneKey: facts[4] == yes,
	}

	columns, err := driver.Ask(ctx, s, columnQuery, oid)
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		var base uint32
		var modifier int
		if _, err := fmt.Sscan(row[1]+" "+row[2], &base, &modifier); err != nil {
			return nil, err
		}
		c := newColumn(row[0], base, modifier)
		c.Declared, c.Cast, c.Nullable = row[3], row[4], row[5] != yes
		c.Required, c.Generated = !c.Nullable && row[6] != yes, row[7] == yes
		t.Columns = append(t.Columns, c)
	}

	keys, err := driver.Ask(ctx, s, keyQuery, oid)
	if err != nil {
		return nil, err
	}
	t.AddKeys(keys)
	cascades, err := driver.Ask(ctx, s, cascadeQuery, oid)
	for _, row := range cascades {
		t.Cascades = append(t.Cascades, row[0])
	}
	return t, err
}
