package parquet

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func spelled[T any](values *rapid.Generator[T], spell func([]byte, T) []byte) *rapid.Generator[string] {
	return rapid.Map(values, func(v T) string { return string(spell(nil, v)) })
}

func decimals(precision, scale int) *rapid.Generator[string] {
	return rapid.Map(rapid.StringMatching(fmt.Sprintf(`-?[0-9]{%d}\.[0-9]{%d}`, precision-scale, scale)), func(text string) string {
		v, _ := value.ParseDecimal(text, nil, precision, scale)
		return string(value.AppendWide(nil, v, scale))
	})
}

var cellsOf = map[string]*rapid.Generator[string]{
	"string": rapid.OneOf(rapid.String(), rapid.StringN(250, 300, -1)).Filter(func(s string) bool { return !strings.ContainsAny(s, "|$"+null) }),
	"int":    spelled(rapid.Int64(), value.AppendInt),
	"float":  spelled(rapid.OneOf(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), rapid.Just(0.0)), value.AppendFloat),
	"bool":   spelled(rapid.Bool(), value.AppendBool),
	"date":   spelled(rapid.Int64Range(value.FirstDay, value.LastDay), value.AppendDate),
	"timestamp": spelled(rapid.Int64Range(value.FirstMicro, value.LastMicro), func(dst []byte, v int64) []byte {
		return value.AppendTimestamp(dst, v, nil)
	}),
	"decimal(9,2)": decimals(9, 2), "decimal(10,0)": decimals(10, 0), "decimal(18,18)": decimals(18, 18),
	"decimal(19,4)": decimals(19, 4), "decimal(38,10)": decimals(38, 10),
}

func drawConfig(t *rapid.T) engine.Config {
	return engine.Config{Threads: rapid.IntRange(1, 4).Draw(t, "threads"), RowSetSize: rapid.IntRange(1, 80).Draw(t, "row set size")}
}

func TestRowsComeBackFromTheSameBytesAtAnyParallelism(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	kinds := slices.Sorted(maps.Keys(cellsOf))
	rapid.Check(t, func(t *rapid.T) {
		var list string
		rows := make([]string, rapid.IntRange(0, 120).Draw(t, "rows"))
		for k, kind := range rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 5).Draw(t, "types") {
			list += fmt.Sprintf(" f%d:%s", k, kind)
			cells := rapid.OneOf(cellsOf[kind], rapid.Just(null))
			if rapid.Bool().Draw(t, "few values") {
				cells = rapid.SampledFrom(rapid.SliceOfN(cells, 1, 4).Draw(t, "values"))
			}
			for i := range rows {
				rows[i] += strings.Repeat("|", min(k, 1)) + cells.Draw(t, "cell")
			}
		}
		w := to(list, path)
		w.Compression = rapid.SampledFrom([]string{"snappy", "zstd", "gzip", "none"}).Draw(t, "compression")
		w.groupRows, w.groupBytes = rapid.IntRange(1, 130).Draw(t, "group rows"), rapid.IntRange(1, 1<<14).Draw(t, "group bytes")
		w.Threads = 1
		w.write(t, rows...)
		first := content(t, path)
		w.Config = drawConfig(t)
		if w.write(t, rows...); !bytes.Equal(first, content(t, path)) {
			t.Fatal("the bytes differ from those of one thread")
		}

		r := from(list, path)
		r.Config = drawConfig(t)
		if diff := cmp.Diff(rows, r.rows(t), cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSlicesTakeEachRowGroupOnce(t *testing.T) {
	path, rows := filepath.Join(t.TempDir(), "a.parquet"), make([]string, 100)
	for i := range rows {
		rows[i] = fmt.Sprint(i)
	}
	w := to("n:int", path)
	w.groupRows = 7
	w.write(t, rows...)
	save(t, path+"2", content(t, path))
	input := from("n:int", path, path+"2").Input
	open := func(run *engine.Run) format.Reader {
		return NewReader(run, 0, spec.ReadParquet{Input: input}, nil)
	}
	want := readtest.Read(engine.Config{}, input.Fields, open)
	for _, slices := range []int{2, 3, 100} {
		if diff := cmp.Diff(want, readtest.ReadSlices(engine.Config{}, slices, input.Fields, open)); diff != "" || len(want.Rows) != 2*len(rows) {
			t.Errorf("%d rows in %d slices (-whole +sliced):\n%s", len(want.Rows), slices, diff)
		}
	}
}

func TestColumnsOfManyPagesStayInStep(t *testing.T) {
	const list = "id:int few long"
	t.Chdir(t.TempDir())
	rows := make([]string, 70_000)
	for i := range rows {
		long := fmt.Sprintf("%0*d", i%90, i)
		if i%7 == 0 {
			long = null
		}
		rows[i] = fmt.Sprintf("%d|é%d|%s", i, i/3%500, long)
	}
	to(list, "a.parquet").write(t, rows...)
	r := from(list, "a.parquet")
	r.Threads = 4
	if diff := cmp.Diff(rows, r.rows(t)); diff != "" {
		t.Error("read back:", diff)
	}
	if diff := cmp.Diff(rows, duckDB(t, "FROM 'a.parquet'")); diff != "" {
		t.Error("read by DuckDB:", diff)
	}
}

// Only large row groups get samples and stored pages.
func TestLargeGroupsOfNumbersComeBackFromTheSameBytes(t *testing.T) {
	const list = "serial:int wild:int small:decimal(9,0) late:int f:float b:bool few many"
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]string, 70_000)
	for i := range rows {
		cells := strings.Fields(fmt.Sprintln(3*i, random.Int64N(1<<54)-1<<53, random.IntN(2e9-1)-(1e9-1), i*i,
			fmt.Sprint(random.Int32(), ".5"), i%3 == 0, random.IntN(14_000), random.Int()))
		if cells[random.IntN(len(cells))] = null; i < 40_000 {
			cells[3] = null
		}
		rows[i] = strings.Join(cells, "|")
	}
	for _, compression := range []string{"snappy", "zstd"} {
		w := to(list, "a.parquet")
		w.Compression, w.groupBytes = compression, 4<<20
		w.write(t, rows...)
		first := content(t, "a.parquet")
		w.Threads, w.RowSetSize = 3, 50
		if w.write(t, rows...); !bytes.Equal(first, content(t, "a.parquet")) {
			t.Error("the bytes depend on the blocks")
		}
		if !slices.Equal(rows, from(list, "a.parquet").rows(t)) {
			t.Error("other rows are read back")
		}
		if !slices.Equal(rows, duckDB(t, "FROM 'a.parquet'")) {
			t.Error("DuckDB reads other rows")
		}
	}
}

func TestOneFilePerValue(t *testing.T) {
	t.Chdir(t.TempDir())
	var rows []string
	want := map[string][]string{}
	for i := range 400 {
		key := []string{"a", "a", "b", "../c", null}[i*i%7%5]
		rows = append(rows, fmt.Sprintf("%s|%d", key, i))
		want[key] = append(want[key], rows[i])
	}
	for _, config := range []engine.Config{{Threads: 1}, {Threads: 4, RowSetSize: 3}} {
		w := to("key n:int", fmt.Sprint(config.Threads, "/", spec.Hole, ".parquet"))
		w.Config, w.groupBytes = config, 200
		w.write(t, rows...)
	}
	for key, name := range map[string]string{"a": "a", "b": "b", null: "@null"} {
		name += ".parquet"
		if diff := cmp.Diff(want[key], from("key n:int", "4/"+name).rows(t)); diff != "" {
			t.Error(name, diff)
		}
		if !bytes.Equal(content(t, "1/"+name), content(t, "4/"+name)) {
			t.Errorf("%s depends on the threads", name)
		}
	}
}

func TestStandardOutputToStandardInput(t *testing.T) {
	var pipe bytes.Buffer
	w, r := to("n:int", "-"), from("n:int", "-")
	w.Stdout, r.Stdin, r.TempDir = &pipe, &pipe, t.TempDir()
	w.write(t, "1", null, "3")
	if diff := cmp.Diff([]string{"1", null, "3"}, r.rows(t)); diff != "" {
		t.Error(diff)
	}
}

func TestACompressedPathIsRefused(t *testing.T) {
	dir := t.TempDir()
	failure := to("n:int", filepath.Join(dir, "a.parquet.gz")).run([]string{"1"})
	if left, _ := os.ReadDir(dir); !strings.Contains(failure, "drop .gz from the path, and set compression") || len(left) > 0 {
		t.Errorf("got %q, and the files %v", failure, left)
	}
}

func TestDuckDBReadsOurFiles(t *testing.T) {
	const list = "s i:int f:float b:bool d:date t:timestamp small:decimal(9,2) medium:decimal(18,4) wide:decimal(38,10)"
	t.Chdir(t.TempDir())
	rows := []string{
		"Orléans|-9223372036854775808|-1.5|true|0001-01-01|1969-12-31 23:59:59.999999|-9999999.99|-0.0001|-9999999999999999999999999999.9999999999",
		"|9223372036854775807|1e+300|false|9999-12-31|2024-02-29 10:00:00|0.05|99999999999999.9999|0.0000000001",
		strings.Repeat(null+"|", 8) + null,
	}
	for range 3 {
		rows = append(rows, rows...)
	}
	for _, compression := range []string{"snappy", "zstd", "gzip", "none"} {
		w := to(list, "a.parquet")
		w.Compression, w.groupRows = compression, 22 // a row group with dictionaries, and one without
		w.write(t, rows...)
		if diff := cmp.Diff(rows, duckDB(t, "SELECT * REPLACE (make_timestamp(epoch_us(t)) AS t) FROM 'a.parquet'")); diff != "" {
			t.Error(compression, diff)
		}
	}
	to(list, "none.parquet").write(t)
	got := duckDB(t, `SELECT string_agg(column_type, ' ') FROM (DESCRIBE FROM 'a.parquet');
		SELECT stats_min_value, stats_max_value, stats_null_count FROM parquet_metadata('a.parquet')
			WHERE row_group_id = 0 AND path_in_schema <> 't';
		SELECT count(*) FROM 'none.parquet'`)
	want := []string{
		"VARCHAR BIGINT DOUBLE BOOLEAN DATE TIMESTAMP WITH TIME ZONE DECIMAL(9,2) DECIMAL(18,4) DECIMAL(38,10)",
		"|Orléans|7", "-9223372036854775808|9223372036854775807|7", "-1.5|1e+300|7", "false|true|7", "0001-01-01|9999-12-31|7",
		"-9999999.99|0.05|7", "-0.0001|99999999999999.9999|7", "-9999999999999999999999999999.9999999999|0.0000000001|7",
		"0",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
