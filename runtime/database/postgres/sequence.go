package postgres

import (
	"context"
	"strconv"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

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
