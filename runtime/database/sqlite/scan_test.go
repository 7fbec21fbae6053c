package sqlite

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

func open(t testing.TB, path string, statements ...string) *session {
	t.Helper()
	opened, err := connect(t.Context(), driver.Settings{URL: path, Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	for _, sql := range statements {
		if err := opened.Exec(t.Context(), sql); err != nil {
			t.Fatalf("%.80s: %v", sql, err)
		}
	}
	return opened.(*session)
}

// list returns each row with the kinds of its cells, and the error that ends them.
func list(result driver.Result, err error) (rows []string, _ error) {
	for err == nil {
		var cells driver.Cells
		if err = result.Next(&cells); err != nil {
			break
		}
		var row strings.Builder
		for _, cell := range cells.All {
			if cell.HasText() {
				fmt.Fprintf(&row, "%d:%q ", cell.Kind, cells.TextOf(cell))
			} else {
				fmt.Fprintf(&row, "%d:%d ", cell.Kind, cell.Number)
			}
		}
		rows = append(rows, row.String())
	}
	return rows, err
}

// compare reads a query both ways, and returns the number of rows that came from pages.
func compare(t *testing.T, s *session, sql string) (paged int64) {
	t.Helper()
	want, wantErr := list(s.start(t.Context(), split(sql)[0], nil))
	result, err := s.Query(t.Context(), driver.Query{SQL: sql})
	got, err := list(result, err)
	if diff := cmp.Diff(want, got); diff != "" || !errors.Is(err, io.EOF) || !errors.Is(wantErr, io.EOF) {
		t.Errorf("%s ended with %v, and the statement with %v (-statement +pages):\n%.2000s", sql, err, wantErr, diff)
	}
	if scan, ok := result.(*scan); ok {
		return scan.given
	}
	return 0
}

func anyValue(r *rand.Rand) string {
	switch r.IntN(7) {
	case 0:
		return []string{"NULL", "0", "1", "''", "x''", "9e999", "-0.0", "-9223372036854775808"}[r.IntN(8)]
	case 1, 2:
		return fmt.Sprint(int64(r.Uint64()) >> r.IntN(64))
	case 3:
		return fmt.Sprintf("%e", math.Ldexp(r.NormFloat64(), r.IntN(80)-20))
	case 4:
		return fmt.Sprintf("x'%016x'", r.Uint64())
	}
	return "'" + strings.Repeat("é", r.IntN(1+r.IntN(40))) + "'"
}

// fill returns a statement that gives table t some rows, under any ids.
func fill(r *rand.Rand, rows int) string {
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d, %s, %s, %s, %s)",
			int64(r.Uint64())>>r.IntN(40), anyValue(r), anyValue(r), anyValue(r), anyValue(r))
	}
	return "INSERT OR IGNORE INTO t (rowid, a, b, c, d) VALUES " + strings.Join(values, ", ")
}

func TestPagesGiveWhatTheStatementDoes(t *testing.T) {
	const plain = "CREATE TABLE t (a, b real, c text, d numeric)"
	const all, some, none = "all", "some", "none"
	cases := []struct{ before, after, paged string }{
		{plain, "", all},
		{"PRAGMA page_size = 512; " + plain, "DELETE FROM t WHERE rowid % 3 = 0", all},
		{"PRAGMA page_size = 65536; " + plain, "", all},
		{"PRAGMA journal_mode = wal; PRAGMA auto_vacuum = full; " + plain, "", all},
		{plain, "BEGIN; UPDATE t SET a = d WHERE rowid % 2", all},
		{"CREATE TABLE t (a, id integer PRIMARY KEY, b real DEFAULT 1, c, d)", "", all},
		{"CREATE TABLE t (a, twice real AS (length(a) * 2) STORED, b, c, d)", "", all},
		{plain, "ALTER TABLE t ADD e; UPDATE t SET e = 1 WHERE rowid > 0", none},
		{plain, "ALTER TABLE t ADD e DEFAULT ''; UPDATE t SET e = 1 WHERE rowid < 0", some},
		{plain, "ALTER TABLE t ADD e real DEFAULT 7; UPDATE t SET e = 1 WHERE rowid < 0", some},
		{plain, "INSERT INTO t (rowid, c) VALUES (0, hex(zeroblob(2030)))", some},
		{"CREATE TABLE t (a, twice AS (length(a) * 2), b, c, d)", "", none},
		{"CREATE TABLE t (rowid PRIMARY KEY, a, b, c, d) WITHOUT ROWID", "", none},
		{"PRAGMA encoding = 'UTF-16le'; " + plain, "", none},
		{plain, "DELETE FROM t", none},
	}
	for i, c := range cases {
		random := rand.New(rand.NewPCG(18, uint64(i)))
		s := open(t, filepath.Join(t.TempDir(), "test.db"), c.before, fill(random, 1500), c.after,
			"CREATE INDEX i ON t (d); CREATE VIEW v AS SELECT c, a FROM t")
		count, _ := s.ask(t.Context(), "SELECT count(*) FROM t")
		paged := some
		if n := compare(t, s, "SELECT * FROM t"); n == 0 {
			paged = none
		} else if n == driver.Number(count[0][0]) {
			paged = all
		}
		if paged != c.paged {
			t.Errorf("%s; %s: %s of the rows came from pages, and not %s", c.before, c.after, paged, c.paged)
		}
		for _, sql := range []string{
			"SELECT c, rowid, b, a, b FROM t ORDER BY rowid", "SELECT a FROM t", "SELECT d FROM t", "SELECT * FROM v",
			"SELECT * FROM t ORDER BY rowid DESC", "SELECT a, 1 FROM t", "SELECT a FROM t WHERE b > 0",
			"SELECT a FROM t LIMIT 7", "SELECT +b, CAST(a AS real) FROM t", "SELECT * FROM sqlite_schema",
		} {
			compare(t, s, sql)
		}
	}
}

func TestPagesHideNoDamageThatTheStatementFinds(t *testing.T) {
	const pageSize, sql = 512, "SELECT * FROM t"
	random, path := rand.New(rand.NewPCG(21, 0)), filepath.Join(t.TempDir(), "test.db")
	open(t, path, "PRAGMA page_size = 512; CREATE TABLE t (a, b real, c, d)", fill(random, 40))
	sound, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for range 4000 {
		file := slices.Clone(sound)
		at := (1+random.IntN(len(file)/pageSize-1))*pageSize + random.IntN([]int{24, pageSize}[random.IntN(2)])
		file[at] ^= 1 << random.IntN(8)
		if err := os.WriteFile(path, file, 0o666); err != nil {
			t.Fatal(err)
		}
		opened, err := connect(t.Context(), driver.Settings{URL: path})
		if err != nil {
			t.Fatal(err)
		}
		want, wantErr := list(opened.(*session).start(t.Context(), split(sql)[0], nil))
		got, err := list(opened.Query(t.Context(), driver.Query{SQL: sql}))
		opened.Close()
		if ended := errors.Is(err, io.EOF); ended != errors.Is(wantErr, io.EOF) || ended && !slices.Equal(got, want) {
			t.Errorf("with byte %d changed from %d to %d, pages gave %d rows and %v; the statement %d and %v",
				at, sound[at], file[at], len(got), err, len(want), wantErr)
		}
	}
}

// Whatever a file holds, a walk ends, and its cells are inside their text.
func FuzzTree(f *testing.F) {
	const pageSize = 512
	path := filepath.Join(f.TempDir(), "test.db")
	open(f, path, "PRAGMA page_size = 512; CREATE TABLE t (a, b, c, d)", fill(rand.New(rand.NewPCG(19, 0)), 20))
	seed, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(_ *testing.T, file []byte) {
		read := func(dst []byte, number uint32) []byte {
			if end := int(number) * pageSize; end <= len(file) {
				return append(dst, file[end-pageSize:end]...)
			}
			return dst
		}
		walk := newTree(read, 2, []source{{field: 3}, {field: rowID}, {field: 0, real: true}, {field: 1}})
		for cells := new(driver.Cells); walk.next(cells) == nil; cells.Reset() {
			for _, cell := range cells.All {
				if cell.HasText() {
					cells.TextOf(cell)
				}
			}
		}
	})
}
