package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// CopyWorkflow is the file of a [Copy] that runs the others.
const CopyWorkflow = "copy.yaml"

// Copy is the drafts that copy some tables from one database to another.
type Copy struct {
	// Files holds a pipeline for each table, and the workflow, by their paths.
	Files  map[string][]byte
	Doubts []string
	// Passwords names the variables that a run needs.
	Passwords []string
}

// side is one of the two databases of a copy.
type side struct {
	*site
	*driver.Catalogue
	// name is that of its connection, and of the parameter with its address.
	name string
}

// copiedTable is a table, and how it is copied.
type copiedTable struct {
	from, to driver.Name
	// name is that of its pipeline, its file and its action.
	name    string
	columns []database.Column
	// exists says that the target has the table already.
	exists bool
	links  []link
	// later lists the columns that a second pipeline fills, once the rows that they refer to are there.
	later  []string
	checks []string
}

func (t *copiedTable) check(format string, args ...any) {
	t.checks = lists.AppendNew(t.checks, doubt(format, args...).text)
}

func (t *copiedTable) hasKey() bool { return keyLength(t.columns) > 0 }

func keyLength(columns []database.Column) int {
	return len(lists.Filter(columns, func(c database.Column) bool { return c.Key > 0 }))
}

// FromTables drafts the copy of the tables that match some globs. It reads both databases, and changes neither.
func FromTables(ctx context.Context, from, to string, globs []string) (*Copy, error) {
	source, err := openSide(ctx, "source", "--from", from)
	if err != nil {
		return nil, err
	}
	target, err := openSide(ctx, "target", "--to", to)
	if err != nil {
		return nil, err
	}
	if source.address == target.address ||
		source.driver.Local && engine.ResolvedPath(source.address) == engine.ResolvedPath(target.address) {
		return nil, errors.New("--from and --to are the same database")
	}
	names, err := source.choose(globs)
	if err != nil {
		return nil, err
	}
	tables := nameTables(names, source, target)
	for _, t := range tables {
		if err := t.inspect(source, target); err != nil {
			return nil, err
		}
	}
	addLinks(tables, source, target)
	return writeCopy(inKeyOrder(tables), source, target)
}

func openSide(ctx context.Context, name, flag, address string) (*side, error) {
	s, err := openSite(ctx, flag, address, strings.ToUpper(name)+"_PASSWORD")
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(address); s.driver.Local && name == "target" && storage.IsAbsent(err) {
		return &side{s, &driver.Catalogue{Home: "main"}, name}, nil
	}
	catalogue, err := s.Catalogue()
	if err != nil {
		return nil, s.failed(flag, err)
	}
	return &side{s, catalogue, name}, nil
}

// choose returns the tables that match, sorted. A glob is tried on SCHEMA.TABLE if it has a dot, and on the bare names
// of the connection's own schema.
func (s *side) choose(globs []string) (chosen []driver.Name, err error) {
	matches := func(glob, name string) bool {
		matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return matched || glob == name // a malformed glob is a plain name
	}
	for _, glob := range globs {
		found := lists.Filter(s.Tables, func(t driver.Name) bool {
			return t.Schema == s.Home && matches(glob, t.Table) ||
				strings.Contains(glob, ".") && matches(glob, t.String())
		})
		if found == nil {
			return nil, fmt.Errorf("no table matches %s; "+
				"write '*' for all those of the schema %s, or SCHEMA.* for another",
				glob, cmp.Or(s.Home, "that the URL names"))
		}
		chosen = lists.AppendNew(chosen, found...)
	}
	slices.SortFunc(chosen, func(a, b driver.Name) int { return cmp.Compare(a.String(), b.String()) })
	return chosen, nil
}

// longestName is the most bytes of a table's name that every server keeps.
const longestName = 63

// nameTables gives each table a name in the target, and one for its file. PostgreSQL keeps the schemas of PostgreSQL,
// and otherwise all go to the target's own.
func nameTables(names []driver.Name, source, target *side) (tables []*copiedTable) {
	keepsSchemas := source.driver.Name == "postgres" && target.driver.Name == "postgres"
	files, taken := distinct{"copy": true, "schemas": true}, distinct{}
	for _, name := range names {
		label, to := name.Table, name
		isNamesake := func(other driver.Name) bool { return other != name && other.Table == name.Table }
		if slices.ContainsFunc(names, isNamesake) {
			label = name.Schema + "_" + name.Table
		}
		t := &copiedTable{from: name, name: files.take(fileName(label), 2*maxNameLength)}

		if !keepsSchemas {
			to = driver.Name{Schema: target.Home, Table: label}
			if target.driver.Local && strings.HasPrefix(strings.ToLower(label), "sqlite_") { // those are reserved
				to.Table = "_" + label
			}
			if target.driver.Local {
				to.Table = taken.take(to.Table, len(to.Table)+longestName)
			} else {
				to.Table = taken.take(strings.TrimRight(to.Table, " "), longestName)
			}
		}
		if t.to = to; to.Table != name.Table {
			t.check("the target calls the table %q, since its own name is taken or not allowed there", to.Table)
		}
		tables = append(tables, t)
	}
	return tables
}

// fileName has only letters, digits and underscores of ASCII, and is no device of Windows.
func fileName(label string) string {
	name := identifier(strings.Map(func(r rune) rune {
		if r > '~' {
			return '_'
		}
		return r
	}, label), "table")
	stem := strings.TrimRight(name, "0123456789")
	devices := []string{"con", "prn", "aux", "nul", "com", "lpt"}
	if slices.Contains(devices, stem) || strings.HasSuffix(name, laterSuffix) {
		return name + "_table"
	}
	return name
}

// distinct holds names that must differ in more than letter case.
type distinct map[string]bool

func (d distinct) take(name string, longest int) string {
	cut := func(suffix string) string {
		return strings.ToValidUTF8(name[:min(len(name), longest-len(suffix))], "") + suffix
	}
	free := cut("")
	for n := 2; d[strings.ToLower(free)]; n++ {
		free = cut("_" + strconv.Itoa(n))
	}
	d[strings.ToLower(free)] = true
	return free
}

// spelling returns the name of a table as a step must have it: with its schema only if that is needed.
func (s *side) spelling(name driver.Name) spec.TableName {
	if s.driver.Local || name.Schema == s.Home && !strings.Contains(name.Table, ".") {
		name.Schema = ""
	}
	return spec.TableName{Schema: spec.Escape(name.Schema), Table: spec.Escape(name.Table)}
}

// same reports whether two names are of one table.
func (s *side) same(a, b driver.Name) bool {
	return a == b || s.driver.Local && strings.EqualFold(a.Table, b.Table)
}

func (t *copiedTable) inspect(source, target *side) (err error) {
	if slices.Contains(source.Inherited, t.from) && slices.Contains(target.Inherited, t.to) {
		return fmt.Errorf("other tables inherit from %s in both databases, so its copy would show their rows twice; "+
			"leave it out of --tables, and copy its own rows with a query that says FROM ONLY", t.from)
	}
	if t.columns, err = source.Inspect(source.spelling(t.from)); err != nil {
		return source.failed("table "+t.from.String(), err)
	}
	t.exists = slices.ContainsFunc(target.Tables, func(name driver.Name) bool { return target.same(name, t.to) })
	if t.exists {
		theirs, err := target.Inspect(target.spelling(t.to))
		if err != nil {
			return target.failed("table "+t.to.String()+" of the target", err)
		}
		t.fitTo(theirs)
	}
	if !t.hasKey() {
		t.check("the table has no key, so each run replaces all the rows of its copy")
	}
	return nil
}

// fitTo leaves out the columns that the target's table lacks or computes, and takes that table's key.
func (t *copiedTable) fitTo(theirs []database.Column) {
	var kept []database.Column
	var keys, sharedKeys int
	for _, column := range t.columns {
		at := slices.IndexFunc(theirs, func(c database.Column) bool { return c.Name == column.Name })
		if at < 0 {
			at = slices.IndexFunc(theirs, func(c database.Column) bool {
				return keyOf(c.Name, true) == keyOf(column.Name, true)
			})
		}
		switch {
		case at < 0:
			t.check("column %q is left out, since the target's table lacks it", column.Name)
		case !theirs[at].Generated:
			if merges := theirs[at].Merges; merges != "" && merges != column.Merges && column.Type.Kind == spec.String {
				t.check("the target's key %q (%s) takes some texts that differ for one, as it may a and A, "+
					"and of such rows only the last is kept", column.Name, merges)
			}
			sharedKeys += min(column.Key, theirs[at].Key, 1)
			column.Key, column.Required = theirs[at].Key, column.Required || theirs[at].Required
			kept, keys = append(kept, column), keys+min(column.Key, 1)
		}
	}
	switch {
	case keys < keyLength(theirs):
		for i := range kept {
			kept[i].Key = 0
		}
	case keys > 0 && sharedKeys < max(keyLength(t.columns), 1):
		t.check("the target's table has a key that the source's lacks, " +
			"and of the rows that share it only the last is kept")
	}
	t.columns = kept
}
