package json

import (
	"bytes"
	reference "encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

// write writes rows that are given in their default spelling.
func write(options spec.WriteJSON, z *value.Zone, rows ...[]string) *report.Run {
	var given spec.Rows
	for _, field := range options.Fields {
		given.Fields = append(given.Fields, spec.Field{Name: field.Name, Type: field.Type})
	}
	for _, row := range rows {
		cells := make([]*string, len(row))
		for k, text := range row {
			if text != readtest.Null {
				cells[k] = &text
			}
		}
		given.Cells = append(given.Cells, cells)
	}
	return readtest.Run(engine.Config{Threads: 3, RowSetSize: 2}, func(run *engine.Run) engine.Phase {
		reader, writer := inline.NewReader(run, 0, given, nil), NewWriter(run, 1, options, z)
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			in, out := reader.Attach(b), writer.Attach(b)
			return func() {
				for row := range b.Rows {
					readtest.Copy(out, 0, in.Columns, in.Seek(row))
					out.End()
				}
			}
		}}
	})
}

func output(t *testing.T, fields string) spec.WriteJSON {
	return spec.WriteJSON{Output: spec.Output{Path: filepath.Join(t.TempDir(), "out.json"), Fields: readtest.Fields(fields)}}
}

func expectFile(t *testing.T, account *report.Run, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Error(account.Cause, err, diff)
	}
}

func TestWriteNestsAndMasks(t *testing.T) {
	paris, err := zone.Load("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	o := output(t, `city n:int zip a."b at:timestamp day:date price:decimal(8,2)`)
	o.Fields[0].Column, o.Fields[2].Column = "address.city", "address.post.code"
	o.Fields[5].Format, o.Fields[6].Format = `dd"MM`, "#,##0.0"
	account := write(o, paris, []string{"Orléans\n\x01", "1", "∅", `\`, "2024-01-05 10:00:00.5", "2024-01-05", "1234.50"})
	expectFile(t, account, o.Path, `{"address":{"city":"Orléans\n\u0001","post":{"code":null}},"n":1,"a.\"b":"\\",`+
		`"at":"2024-01-05T11:00:00.5+01:00","day":"05\"01","price":"1,234.5"}`+"\n")
}

func TestTimestampsFollowRFC3339BeforeStandardTime(t *testing.T) {
	for _, c := range []struct{ zone, utc, want string }{
		{"Europe/Paris", "1899-12-31 23:50:39", "1900-01-01T00:00:39+00:10"},
		{"Africa/Monrovia", "1970-01-01 00:44:30", "1970-01-01T00:00:30-00:44"},
		{"America/New_York", "0001-01-01 00:00:00", "0001-01-01T00:00:00+00:00"},
		{"Asia/Tokyo", "9999-12-31 23:59:59", "9999-12-31T23:59:59+00:00"},
		{"America/St_Johns", "2024-01-05 10:00:00", "2024-01-05T06:30:00-03:30"},
	} {
		z, err := zone.Load(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		o := output(t, "at:timestamp")
		expectFile(t, write(o, z, []string{c.utc}), o.Path, `{"at":"`+c.want+`"}`+"\n")
		if at, err := time.Parse(time.RFC3339, c.want); err != nil || at.UTC().Format(time.DateTime) != c.utc {
			t.Errorf("%s is %v, %v", c.want, at.UTC(), err)
		}
	}
}

func TestWriteLayouts(t *testing.T) {
	o := output(t, "n:int")
	expectFile(t, write(o, nil), o.Path, "")
	o.Append = true
	write(o, nil, []string{"1"})
	expectFile(t, write(o, nil, []string{"2"}), o.Path, "{\"n\":1}\n{\"n\":2}\n")
	o.Append, o.Array = false, true
	expectFile(t, write(o, nil), o.Path, "[\n]\n")
	expectFile(t, write(o, nil, []string{"1"}, []string{"2"}, []string{"3"}), o.Path, "[\n{\"n\":1},\n{\"n\":2},\n{\"n\":3}\n]\n")
	o.Append, o.Array = true, false
	if cause := write(o, nil, []string{"4"}).Cause; cause == nil || !strings.Contains(cause.Message, "it is not JSON Lines") {
		t.Errorf("appending to an array gives %+v", cause)
	}
}

func TestWriteRefuses(t *testing.T) {
	clash, appended := output(t, "a b"), output(t, "a b")
	clash.Fields[1].Column = "a.b"
	appended.Array, appended.Append = true, true
	for want, o := range map[string]spec.WriteJSON{`both need the key "a"`: clash, "cannot be appended": appended, `"b" holds bytes`: output(t, "a b")} {
		account := write(o, nil, []string{"x", "\xE9"})
		if _, err := os.Stat(o.Path); err == nil || account.Cause == nil || !strings.Contains(account.Cause.Message, want) {
			t.Errorf("got %v and %v, want no file and %q", err, account.Cause, want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	var a value.Arena
	digits := rapid.StringMatching
	const firstDay, lastDay, microsPerDay = -719162, 2932896, 86_400_000_000
	values := []*rapid.Generator[string]{
		rapid.OneOf(rapid.String(), digits(`["\\/a \n\x00é]{0,20}`)).Filter(func(s string) bool { return !strings.Contains(s, "$") }),
		rapid.Map(rapid.Int64(), func(v int64) string { return value.IntText(&a, v) }),
		rapid.Map(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), func(v float64) string { return value.FloatText(&a, v) }),
		digits(`-?[1-9][0-9]{0,13}\.[0-9]{4}`), digits(`-?[1-9][0-9]{0,27}\.[0-9]{10}`), digits(`true|false`),
		rapid.Map(rapid.Int64Range(firstDay, lastDay), func(v int64) string { return value.DateText(&a, v) }),
		rapid.Map(rapid.Int64Range(firstDay*microsPerDay, (lastDay+1)*microsPerDay-1), func(v int64) string { return value.TimestampText(&a, nil, v) }),
	}
	row := rapid.Custom(func(t *rapid.T) (row []string) {
		for _, v := range values {
			row = append(row, rapid.OneOf(v, rapid.Just(readtest.Null)).Draw(t, "value"))
		}
		return row
	})
	o := output(t, "s i:int f:float d:decimal(18,4) w:decimal(38,10) b:bool day:date at:timestamp")
	rapid.Check(t, func(t *rapid.T) {
		o.Array = rapid.Bool().Draw(t, "array")
		for k, field := range o.Fields {
			o.Fields[k].Column = rapid.SampledFrom([]string{"", "x.", "x.y.", "é\"\n."}).Draw(t, "parent") + field.Name
		}
		rows := rapid.SliceOfN(row, 1, 6).Draw(t, "rows")
		if account := write(o, nil, rows...); account.Cause != nil {
			t.Fatal(account.Cause.Message)
		}
		var want readtest.Outcome
		for i, row := range rows {
			if i++; o.Array {
				i++
			}
			want.Rows = append(want.Rows, fmt.Sprintf("%d: %s", i, strings.Join(row, "|")))
		}
		if diff := cmp.Diff(want, read(spec.Input{Paths: []string{o.Path}, Fields: o.Fields}, engine.Config{}, 0)); diff != "" {
			t.Fatal(diff)
		}
		text, err := os.ReadFile(o.Path)
		for decoder := reference.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
			err = decoder.Decode(new(reference.RawMessage))
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
