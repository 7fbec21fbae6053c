package proof

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/report"
)

// nightlyLoad takes new orders from a table, and new deliveries from files. No target has a key that would hide a
// doubled row, but for the table latest.
const nightlyLoad = `version: 1
pipeline: nights
params: {shop: , dwh: "", password: {secret: true, env: DATABASE_PASSWORD}}
connections:
  shop: {driver: DRIVER, url: "${shop}"LOGIN}
  dwh: {driver: DRIVER, url: "${dwh}"LOGIN}
state: STATE
steps:
  - name: orders
    read_table:
      connection: shop
      table: orders
      fields: {id: int, version: int, amount: int, changed: timestamp}
      incremental: {by: changed, key: [id], lookback: 10m}
    on_error: {to: refused, max_errors: 1000}
  - {name: log, write_csv: {path: out/history.csv, fields: [id, version], header: false, append: true}}
  - {name: deliveries, read_csv: {path: in/*.csv, only_new: true, fields: {id: int}}}
  - {name: each, from: deliveries, write_csv: {path: "out/deliveries-${run.id}.csv", header: false}}
`

const (
	toFiles = `  - {name: refused, write_csv: {path: "out/refused-${run.id}.csv", fields: [id, version], header: false}}
`
	toTables = `  - {name: history, from: orders, write_table: {connection: dwh, table: history, create: true}}
  - {name: latest, from: orders, write_table: {connection: dwh, table: latest, mode: upsert, keys: [id], create: true}}
  - {name: delivered, from: deliveries, write_table: {connection: dwh, table: delivered, create: true}}
  - {name: refused, write_table: {connection: dwh, table: refused, fields: [id, version], create: true}}
`
)

// TestNights changes a source for many nights, while runs are killed at any moment and started twice at once. Each
// row must arrive once.
func TestNights(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var servers dbtest.Servers
	t.Cleanup(servers.Stop)
	dir, binary := t.TempDir(), &bundle{}
	for name, driver := range map[string]string{"files": "sqlite", "sqlite": "sqlite", "postgres": "postgres", "mysql": "mysql"} {
		text, state, login := nightlyLoad+toTables, "{connection: dwh}", `, password: "${password}"`
		if name == "files" {
			text, state = nightlyLoad+toFiles, "{path: state}"
		}
		if driver == "sqlite" {
			login = ""
		}
		path := filepath.Join(dir, name+".yaml")
		writeFile(t, path, strings.NewReplacer("DRIVER", driver, "LOGIN", login, "STATE", state).Replace(text))
		files, err := generate(path)
		must(t, err)
		binary.add(name, files)
	}
	binary.build(t, dir)

	for seed, kind := range append([]string{"files", "sqlite"}, dbtest.ServerKinds...) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			n := &nights{
				T: t, dice: newDice(seed, 0), binary: binary, name: dbtest.Driver(kind), dir: t.TempDir(),
				clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), latest: map[int]int{}, span: 50 * time.Millisecond,
			}
			database := func(kind string) *dbtest.Database {
				db, err := servers.NewDatabase(kind, t.TempDir())
				if dbtest.MaySkip(err) {
					t.Skip(err)
				}
				must(t, err)
				t.Cleanup(func() { _ = db.Close() })
				return db
			}
			if kind == "files" {
				n.name, n.shop = kind, database("sqlite")
			} else {
				n.shop, n.dwh = database(kind), database(kind)
			}
			if os.Getenv("SLUICE_RACE") != "" { // such binaries take several times as long to start
				n.run(20)
			} else {
				n.run(200)
			}
		})
	}
}

// nights is a shop, what its warehouse must hold, and the runs between them.
type nights struct {
	*testing.T
	dice      dice
	binary    *bundle
	name, dir string
	shop, dwh *dbtest.Database
	// clock is the latest time of an order, and span how long a run takes.
	clock time.Time
	span  time.Duration

	// versions holds that of each order, by its id. Those in settled have been loaded as they are.
	versions, settled []int
	// history and refused hold ID,VERSION of what must have come, and latest the last good version of each id.
	history, refused, deliveries []string
	latest                       map[int]int
	killed, finished             int
}

func (n *nights) run(count int) {
	n.exec("CREATE TABLE orders (id int PRIMARY KEY, version int, amount varchar(9), changed timestamp NULL)")
	n.deliver()
	for night := range count {
		n.change()
		for range n.dice.IntN(3) {
			n.attempt(true)
		}
		if night < count-1 && n.dice.IntN(5) == 0 {
			continue // no run gets through this night
		}
		n.attempt(false)
		n.check(night)
	}
	n.Logf("%d runs were killed, %d of them between their commit and its end", n.killed, n.finished)
	if n.killed == 0 {
		n.Error("no kill came in time")
	}
	n.compareWithReload()
}

// compareWithReload empties the targets, and loads the sources as they are now.
func (n *nights) compareWithReload() {
	nightly := n.outcome()
	must(n.T, os.RemoveAll(filepath.Join(n.dir, "out")))
	for _, table := range []string{"history", "latest", "delivered", "refused"} {
		if n.dwh != nil {
			_, err := n.dwh.ExecContext(n.Context(), "DROP TABLE "+table)
			must(n.T, err)
		}
	}
	must(n.T, n.command("--reset-state").Run())
	n.attempt(false)
	if diff := cmp.Diff(n.outcome(), nightly); diff != "" {
		n.Errorf("the targets differ from a full reload (-reload +nights):\n%s", diff)
	}
}

// outcome says what the targets hold of each delivery, and of the last version of each order.
func (n *nights) outcome() (lines []string) {
	targets := map[string][]string{"log": n.lines("history.csv"), "refused": n.lines("refused-*.csv")}
	lines = n.lines("deliveries-*.csv")
	if n.dwh != nil {
		for _, table := range []string{"history", "latest", "refused"} {
			targets[table] = n.rows("SELECT id, version FROM " + table)
		}
		lines = append(lines, n.rows("SELECT id FROM delivered")...)
	}
	current, err := n.shop.Lines("SELECT id, version FROM orders")
	must(n.T, err)
	for target, rows := range targets {
		for _, row := range rows {
			if slices.Contains(current, strings.Replace(row, ",", "|", 1)) {
				lines = append(lines, target+" "+row)
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func (n *nights) command(args ...string) *exec.Cmd {
	args = append(args, "-p", "shop="+n.shop.URL)
	if n.dwh != nil {
		args = append(args, "-p", "dwh="+n.dwh.URL)
	}
	cmd := n.binary.command(n.T, n.name, n.dir, args...)
	cmd.Env = append(cmd.Env, "DATABASE_PASSWORD="+dbtest.Password)
	return cmd
}

func (n *nights) exec(format string, args ...any) {
	_, err := n.shop.ExecContext(n.Context(), fmt.Sprintf(format, args...))
	must(n.T, err)
}

func (n *nights) change() {
	for range n.dice.IntN(3) {
		n.deliver()
	}
	for range n.dice.IntN(6) {
		at := n.clock.Add(pick(n.dice, 0, 0, -time.Second, -10*time.Minute, time.Second, 5*time.Minute, 24*time.Hour))
		id := len(n.versions)
		if len(n.settled) > 0 && n.dice.IntN(3) == 0 { // a change gets a time that the order has not had
			i := n.dice.IntN(len(n.settled))
			id, at = n.settled[i], n.clock.Add(time.Second)
			n.settled = slices.Delete(n.settled, i, i+1)
			n.exec("DELETE FROM orders WHERE id = %d", id)
		} else {
			n.versions = append(n.versions, 0)
		}
		n.versions[id]++
		amount, changed, row := "1", "'"+at.Format(time.DateTime)+"'", fmt.Sprintf("%d,%d", id, n.versions[id])
		switch fault := n.dice.IntN(10); {
		case fault == 0 && n.versions[id] == 1:
			changed, at, n.refused = "NULL", n.clock, append(n.refused, row)
		case fault == 1:
			amount, n.refused = "x", append(n.refused, row)
		default:
			n.history, n.latest[id] = append(n.history, row), n.versions[id]
		}
		n.exec("INSERT INTO orders VALUES (%s, '%s', %s)", row, amount, changed)
		if at.After(n.clock) {
			n.clock = at
		}
	}
}

func (n *nights) deliver() {
	id := fmt.Sprint(len(n.deliveries))
	n.deliveries = append(n.deliveries, id)
	writeFile(n.T, filepath.Join(n.dir, "in", fmt.Sprint(n.dice.Uint64(), ".csv")), "id\n"+id+"\n")
}

// attempt starts one or two runs at once. Unless they are doomed, all must succeed.
func (n *nights) attempt(doomed bool) {
	began := time.Now()
	var runs []*exec.Cmd
	for range pick(n.dice, 1, 1, 2) {
		cmd := n.command()
		must(n.T, cmd.Start())
		runs = append(runs, cmd)
		if doomed {
			time.AfterFunc(time.Duration(n.dice.Int64N(int64(n.span))), func() { _ = cmd.Process.Kill() })
		}
	}
	for _, cmd := range runs {
		_ = cmd.Wait() // the report is judged
		if doomed && !cmd.ProcessState.Exited() {
			n.killed++
			continue
		}
		account := reportOf(n.T, cmd)
		if account.Status != report.Success {
			n.Fatalf("a run has failed: %+v", account.Cause)
		}
		if account.State.Finished != "" {
			n.finished++
		}
	}
	if !doomed && len(runs) == 1 {
		n.span = time.Since(began)
	}
}

func (n *nights) check(night int) {
	compare := func(what string, want, got []string) {
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
			n.Fatalf("after night %d, %s differs (-want +got):\n%s", night, what, diff)
		}
	}
	compare("history.csv", n.history, n.lines("history.csv"))
	compare("the files of deliveries", n.deliveries, n.lines("deliveries-*.csv"))
	if n.dwh == nil {
		compare("the files of rejects", n.refused, n.lines("refused-*.csv"))
	} else {
		var latest []string
		for id, version := range n.latest {
			latest = append(latest, fmt.Sprintf("%d,%d", id, version))
		}
		compare("history", n.history, n.rows("SELECT id, version FROM history"))
		compare("latest", latest, n.rows("SELECT id, version FROM latest"))
		compare("delivered", n.deliveries, n.rows("SELECT id FROM delivered"))
		compare("refused", n.refused, n.rows("SELECT id, version FROM refused"))
	}
	n.settled = n.settled[:0]
	for id := range n.versions {
		n.settled = append(n.settled, id)
	}
}

func (n *nights) lines(pattern string) (lines []string) {
	paths, err := filepath.Glob(filepath.Join(n.dir, "out", pattern))
	must(n.T, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(n.T, err)
		lines = append(lines, strings.Fields(string(text))...)
	}
	return lines
}

func (n *nights) rows(query string) []string {
	lines, err := n.dwh.Lines(query)
	must(n.T, err)
	return strings.Fields(strings.ReplaceAll(strings.Join(lines, " "), "|", ","))
}
