package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestKeyWithNoValue(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, `COPY (SELECT 7 AS id) TO 'in.parquet' (KV_METADATA {note: 'gone'})`)
	// In the footer, a value is the mark of the next field, a length and the text.
	const pair, key = "\x04note\x18\x04gone", "\x04note"
	file := content(t, "in.parquet")
	if !bytes.Contains(file, []byte(pair)) {
		t.Fatal("the file does not have the key")
	}
	file = bytes.Replace(file, []byte(pair), []byte(key), 1)
	length := file[len(file)-8:]
	binary.LittleEndian.PutUint32(length, binary.LittleEndian.Uint32(length)-uint32(len(pair)-len(key)))
	save(t, "in.parquet", file)
	if diff := cmp.Diff(duckDB(t, "FROM 'in.parquet'"), from("id:int", "in.parquet").rows(t)); diff != "" {
		t.Error(diff)
	}
}

func TestBytesAreBinaryColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := []string{`\x00ff`, `\x`, null, `\x5c783030`}
	to("b:bytes", "ours.parquet").write(t, rows...)
	got := duckDB(t, `SELECT typeof(b), '\x' || lower(hex(b)) FROM 'ours.parquet';
		COPY (SELECT b, '\x' || hex(b) AS spelled FROM 'ours.parquet') TO 'theirs.parquet'`)
	if diff := cmp.Diff([]string{`BLOB|\x00ff`, `BLOB|\x`, "BLOB|" + null, `BLOB|\x5c783030`}, got); diff != "" {
		t.Error(diff)
	}
	for _, field := range []string{"b:bytes", "spelled:bytes"} {
		if diff := cmp.Diff(rows, from(field, "theirs.parquet").rows(t)); diff != "" {
			t.Error(field, diff)
		}
	}
	careful := from("b:bytes", "theirs.parquet")
	careful.Fields[0].NullIf = []string{`\x`}
	if diff := cmp.Diff([]string{`\x00ff`, null, null, `\x5c783030`}, careful.rows(t)); diff != "" {
		t.Error(diff)
	}
}

func TestExtraDigitsOfStoredValues(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, `COPY (SELECT '2024-03-05 10:00:30.1234567'::TIMESTAMP_NS AS t, -1.005::DECIMAL(8,3) AS d, 2.675::DOUBLE AS f,
		2.000::DECIMAL(8,3) AS whole) TO 'in.parquet'`)
	for how, want := range map[spec.ExtraDigits]string{
		spec.RejectDigits:   "1! TOO_PRECISE+TOO_PRECISE+TOO_PRECISE 2024-03-05 10:00:30.1234567|-1.005|2.675|2.000",
		spec.TruncateDigits: "2024-03-05 10:00:30.123456|-1.00|2.67|2",
		spec.RoundDigits:    "2024-03-05 10:00:30.123457|-1.01|2.68|2",
	} {
		r := from("t:timestamp d:decimal(8,2) f:decimal(8,2) whole:int", "in.parquet")
		r.Marks.Decimal = ","
		for k := range 3 {
			r.Fields[k].Spelling.ExtraDigits = how
		}
		if diff := cmp.Diff([]string{want}, r.rows(t)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestColumnsComeAndGo(t *testing.T) {
	t.Chdir(t.TempDir())
	var old, want []string
	for i := range nullPageRows + 10 {
		old, want = append(old, fmt.Sprint(i)), append(want, fmt.Sprint(i, "|", null, "|7"))
	}
	to("id:int", "a.parquet").write(t, old...)
	to("id:int note n:int new", "b.parquet").write(t, "1|x|2|y")
	to("id:int", "c.parquet").write(t, "3")

	r := from("id:int note n:int", "*.parquet")
	r.Config = engine.Config{Threads: 3}
	r.Fields[1].Optional, r.Fields[2].Optional, r.Fields[2].Default = true, true, new("7")
	if diff := cmp.Diff(append(want, "1|x|2", "3|"+null+"|7"), r.rows(t)); diff != "" {
		t.Error(diff)
	}
	r.OtherColumns = spec.FailOnOthers
	if rows, failure := r.run(); len(rows) != len(old) || !strings.HasPrefix(failure, `b.parquet: no field reads "new"`) {
		t.Errorf("got %d rows, and then %q", len(rows), failure)
	}
}

func TestTextHasOneConvention(t *testing.T) {
	t.Chdir(t.TempDir())
	to("n", "a.parquet").write(t, "7", "1.234,5")
	to("n", "b.parquet").write(t, "20,25", "15.000")
	rows, failure := from("n:decimal(8,2)", "*.parquet").run()
	want := "b.parquet, line 2: n would be read with a decimal point here, but with a decimal comma on line 2 of a.parquet"
	if len(rows) != 3 || !strings.HasPrefix(failure, want) {
		t.Errorf("got %q, and then %q", rows, failure)
	}
}
