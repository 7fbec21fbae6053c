package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
)

// edge is one value of a column, as SQL, and the code with which a copy rejects it, if it does.
type edge struct{ column, value, code string }

// readEdges reads the lines of a file that concern a kind of database. Each is "[KIND:] TYPE | VALUE | VALUE => CODE".
func readEdges(t *testing.T, db *dbtest.Database) (types []string, edges []edge) {
	text, err := os.ReadFile("testdata/types/" + db.Driver + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimPrefix(strings.TrimSpace(line), db.Kind+": ")
		cells := strings.Split(line, " | ")
		if len(cells) == 1 || strings.Contains(cells[0], ":") {
			continue
		}
		column := fmt.Sprint("c", len(types))
		types = append(types, cells[0])
		for _, cell := range cells[1:] {
			value, code, _ := strings.Cut(cell, " => ")
			edges = append(edges, edge{column, value, code})
		}
	}
	return types, edges
}

// TestEveryColumnTypeIsCopied gives each value a row of its own, in which the other columns are null.
func TestEveryColumnTypeIsCopied(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	environment := os.Environ()
	for name, value := range sharedEnvironment(t) {
		environment = append(environment, name+"="+value)
	}
	for _, kind := range dbtest.Kinds {
		t.Run(kind, func(t *testing.T) {
			var servers dbtest.Servers
			defer servers.Stop()
			dir := t.TempDir()
			db, err := servers.NewDatabase(kind, dir)
			if dbtest.MaySkip(err) {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			c := &tableCopy{
				T: t, db: db, dir: dir,
				environment: append(slices.Clip(environment), "DATABASE_PASSWORD="+dbtest.Password),
			}
			c.test()
		})
	}
}

type tableCopy struct {
	*testing.T
	db          *dbtest.Database
	dir         string
	environment []string
}

func (c *tableCopy) sql(query string) []string {
	c.Helper()
	lines, err := c.db.Lines(query)
	if err != nil {
		c.Fatalf("%s: %v", query, err)
	}
	return lines
}

func (c *tableCopy) run(program string, args ...string) string {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), program, args...)
	var log strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, c.environment, &log
	output, err := cmd.Output()
	if err != nil {
		c.Fatalf("%s %q: %v\n%s", program, args, err, &log)
	}
	return string(output)
}

// fileSink is what the draft says to replace, and the lines to put there.
var fileSink = regexp.MustCompile(`write_csv:\n.*\n.*\n +# (write_table: .*\n +)# `)

func (c *tableCopy) test() {
	types, edges := readEdges(c.T, c.db)
	columns := `id int NOT NULL, "Part No" int NOT NULL, needed int NOT NULL`
	for i, declared := range types {
		columns += fmt.Sprintf(", c%d %s", i, declared)
	}
	for _, table := range []string{"t", "t_copy"} {
		c.sql("CREATE TABLE " + table + " (" + columns + `, PRIMARY KEY ("Part No", id))`)
	}
	for id, e := range edges {
		c.sql(fmt.Sprintf(`INSERT INTO t (id, "Part No", needed, %s) VALUES (%d, 0, 0, %s)`, e.column, id, e.value))
	}
	if c.db.Kind == "postgres" {
		c.checkAllTypesAreThere()
	}

	draft := c.run("sluice", "init", "--from", c.db.URL, "--table", "t")
	draft = strings.Replace(fileSink.ReplaceAllString(draft, "$1"), "\nparams:", "\ntimezone: Europe/Paris\nparams:", 1)
	draft = strings.Replace(draft, "max_percent: 2", "max_percent: 50", 1) // many of the values are meant to be rejected
	if err := os.WriteFile(filepath.Join(c.dir, "copy.yaml"), []byte(draft), 0o600); err != nil {
		c.Fatal(err)
	}
	c.run("sluice", "build", "copy.yaml", "-o", "copy")
	c.run("./copy")
	c.compare(types, edges)

	// A twin that the pipeline makes itself has the same key, and takes no null where the table takes none.
	c.sql("DROP TABLE t_copy")
	c.run("./copy")
	for values, fits := range map[string]bool{"0, 1, 0": true, "0, 0, 0": false, "0, 2, NULL": false} {
		if _, err := c.db.Exec(`INSERT INTO t_copy (id, "Part No", needed) VALUES (` + values +
			")"); (err == nil) != fits {
			c.Errorf("inserting %s: %v", values, err)
		}
	}
}

func (c *tableCopy) compare(types []string, edges []edge) {
	file, err := os.Open(filepath.Join(c.dir, "out", "t_rejects.csv"))
	if err != nil {
		c.Fatal(err)
	}
	defer file.Close()
	rejects, err := csv.NewReader(file).ReadAll()
	if err != nil {
		c.Fatal(err)
	}
	fates := map[string]string{}
	for _, reject := range rejects[1:] {
		fates[reject[0]] = reject[slices.Index(rejects[0], "error_codes")]
	}
	var same []string
	for i, declared := range types {
		test := map[string]string{
			"postgres": "a.C::text IS NOT DISTINCT FROM b.C::text",
			"mysql":    "CAST(a.C AS binary) <=> CAST(b.C AS binary)",
			"sqlite":   "a.C IS b.C AND typeof(a.C) = typeof(b.C)",
		}[c.db.Driver]
		if c.db.Driver == "mysql" && strings.HasPrefix(declared, "float") { // its text has only six digits
			test = "a.C <=> b.C"
		} else if declared == "numeric" { // the copy has more zeros
			test = "a.C IS NOT DISTINCT FROM b.C"
		}
		same = append(same, strings.ReplaceAll(test, ".C", fmt.Sprint(".c", i)))
	}
	for _, id := range c.sql("SELECT a.id FROM t a JOIN t_copy b ON a.id = b.id WHERE " + strings.Join(same, " AND ")) {
		fates[id] += "equal"
	}
	var got, want []string
	for id, e := range edges {
		name := fmt.Sprintf("%s %s: ", e.column, e.value)
		got, want = append(got, name+fates[fmt.Sprint(id)]), append(want, name+e.code)
		if e.code == "" {
			want[id] += "equal"
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("the fates of the values (-want +got):\n%s", diff)
	}
}

// checkAllTypesAreThere leaves out arrays, and the types of which only the server itself makes values.
func (c *tableCopy) checkAllTypesAreThere() {
	missing := c.sql(`SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace
		AND typtype IN ('b', 'r', 'm')
		AND typname !~ '^(_|pg_(node|ndist|depend|mcv|brin)|gtsvector)' AND oid NOT IN (SELECT atttypid
			FROM pg_attribute WHERE attrelid = 't'::regclass)`)
	if missing != nil {
		c.Errorf("no column has the types %q", missing)
	}
}
