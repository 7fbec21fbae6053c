package postgres

import (
	"context"
	"math"
	"strconv"

	"github.com/sluice-etl/sluice/runtime/database/driver"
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

// Some of the types that the server parses.
const moneyOID, bitOID, varbitOID, jsonbOID = 790, 1560, 1562, 3802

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
	charOID:        {Declared: "bpchar", Kind: spec.String, Padded: true},
	jsonOID:        {Declared: "json", Kind: spec.String},
	byteaOID:       {Declared: "bytea", Kind: spec.Bytes},
}

// newColumn describes a column by its type. One of a type that is not in the list takes text, which the server
// parses; its Wire is 0.
func newColumn(name string, oid uint32, modifier int) driver.Column {
	c, known := types[oid]
	c.Name, c.Nullable = name, true
	if !known {
		c.Kind = spec.String
		switch oid {
		case jsonbOID:
			c.Check = driver.CheckJSONKeys
		case uuidOID:
			c.Cast = "uuid"
		}
		return c
	}
	const header = 4 // the modifier of a type of varying length counts it
	c.Wire = oid
	switch {
	case modifier < 0:
	case oid == numericOID:
		// The scale is signed, in 11 bits.
		c.Precision, c.Scale = (modifier-header)>>16, int(int16((modifier-header)<<5)>>5)
	case c.Kind == spec.Timestamp:
		c.Scale = modifier
	case c.Kind == spec.String:
		c.Chars = modifier - header
	}
	return c
}

// family starts a query with the tables in which the rows of table $1 lie: those that a view reads, and all partitions.
const family = `
WITH RECURSIVE bases AS (
	SELECT to_regclass($1)::oid AS oid
	UNION
	SELECT refobjid FROM bases JOIN pg_class v ON v.oid = bases.oid AND relkind = 'v'
		JOIN pg_rewrite r ON ev_class = v.oid AND ev_type = '1'
		JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass
), family AS (TABLE bases UNION SELECT relid FROM bases, pg_partition_tree(oid))
`

const tableQuery = family + `
SELECT c.oid, nspname, relname, ARRAY(TABLE bases UNION SELECT relid FROM bases, pg_partition_ancestors(oid)),
	c.relkind = 'v',
	c.relkind = 'v' OR c.relrowsecurity OR c.relhasrules,
	EXISTS (SELECT FROM pg_rewrite WHERE ev_class IN (TABLE family) AND ev_type <> '1')
		OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE family) AND NOT tgisinternal),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid IN (TABLE family) AND condeferrable),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid IN (TABLE family) AND confrelid = conrelid),
	(SELECT count(*) = 1 FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion)),
	c.relkind = 'f'
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = to_regclass($1) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`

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
	atthasdef OR has_default OR attidentity <> '', attgenerated <> '',
	EXISTS (SELECT FROM pg_collation c WHERE c.oid = attcollation AND NOT collisdeterministic),
	typtype = 'e' OR typname IN ('uuid', 'citext')
FROM based JOIN pg_attribute USING (attnum) JOIN pg_type ON pg_type.oid = type
WHERE attrelid = $1 AND typtype <> 'd' ORDER BY attnum`

const keyQuery = `
SELECT indexrelid, attname, indisprimary::int
FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY AS k(number, place)
	LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND place <= indnkeyatts
ORDER BY indexrelid, place`

const yes = "t"

func (s *session) Describe(ctx context.Context, name driver.Name) (*driver.Table, error) {
	found, err := driver.Ask(ctx, s, tableQuery, name.Quoted(driver.Quote))
	if len(found) == 0 || err != nil {
		return nil, err
	}
	row := found[0]
	oid, owners, facts := row[0], row[3], row[4:]
	t := &driver.Table{
		Name: name, Home: driver.Name{Schema: row[1], Table: row[2]},
		View: facts[0] == yes, Indirect: facts[1] == yes, Triggers: facts[2] == yes,
		Deferred: facts[3] == yes, Recursive: facts[4] == yes, OneKey: facts[5] == yes, Foreign: facts[6] == yes,
	}
	if t.Columns, err = s.columnsOf(ctx, oid); err != nil {
		return nil, err
	}
	keys, err := driver.Ask(ctx, s, keyQuery, oid)
	if err != nil {
		return nil, err
	}
	t.AddKeys(keys)
	return t, s.addSequences(ctx, t, owners)
}

func (s *session) columnsOf(ctx context.Context, table string) (columns []driver.Column, err error) {
	rows, err := driver.Ask(ctx, s, columnQuery, table)
	for _, row := range rows {
		c := newColumn(row[0], uint32(driver.Number(row[1])), int(driver.Number(row[2])))
		c.Declared, c.Cast, c.Nullable = row[3], row[4], row[5] != yes
		c.Required, c.Generated = !c.Nullable && row[6] != yes, row[7] == yes
		c.ManySpellings = row[8] == yes || c.Wire == 0 && row[9] != yes
		if driver.Number(row[1]) == moneyOID {
			c.ReadBack = moneyReadBack
		} else if c.Wire == 0 {
			if c.ReadBack, err = s.readBackOf(ctx, row[1], row[2], 0); err != nil {
				return nil, err
			}
		}
		columns = append(columns, c)
	}
	return columns, err
}

// sequenceQuery finds the sequences that are an identity, or the whole of a default. One that cycles is meant to give
// its numbers again.
const sequenceQuery = `
SELECT attname, seqrelid::regclass, seqmin, seqmax, seqincrement < 0
FROM pg_attribute CROSS JOIN LATERAL (
	SELECT objid FROM pg_depend
	WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i'
	UNION ALL
	SELECT refobjid FROM pg_attrdef d JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid
	WHERE adrelid = attrelid AND adnum = attnum AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)'
) used JOIN pg_sequence ON seqrelid = objid
WHERE attrelid = ANY ($1::oid[]) AND (atthasdef OR attidentity <> '') AND NOT seqcycle`

func (s *session) addSequences(ctx context.Context, t *driver.Table, owners string) error {
	rows, err := driver.Ask(ctx, s, sequenceQuery, owners)
	for _, row := range rows {
		if i := t.Index(row[0]); i >= 0 {
			t.Columns[i].Sequence = &driver.Sequence{
				Name: row[1], Min: driver.Number(row[2]), Max: driver.Number(row[3]), Descending: row[4] == yes,
			}
		}
	}
	return err
}

// lastValue returns the latest number of a sequence, if it has given one and the account may know.
func (s *session) lastValue(ctx context.Context, sequence *driver.Sequence) (last int64, known bool, err error) {
	rows, err := driver.Ask(ctx, s, `SELECT pg_sequence_last_value(s) FROM CAST($1 AS regclass) s
		WHERE has_sequence_privilege(s, 'SELECT, USAGE')`, sequence.Name)
	if len(rows) == 0 || rows[0][0] == "" {
		return 0, false, err
	}
	return driver.Number(rows[0][0]), true, nil
}

func (s *session) Advance(ctx context.Context, sequence *driver.Sequence, past int64) (bool, error) {
	last, known, err := s.lastValue(ctx, sequence)
	if err != nil || known && (last == past || (last > past) != sequence.Descending) {
		return true, err
	}
	behind := "<"
	if sequence.Descending {
		behind = ">"
	}
	// Asking for a number shows where the sequence is at this very moment, so that it is never moved back.
	rows, err := driver.Ask(ctx, s, `SELECT CASE WHEN nextval(s) `+behind+` $2::bigint THEN setval(s, $2::bigint) END
		FROM CAST($1 AS regclass) s WHERE has_sequence_privilege(s, 'UPDATE')`, sequence.Name,
		strconv.FormatInt(past, 10))
	return rows != nil, err
}
