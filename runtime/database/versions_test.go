package database_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

// change is a row of a history. Its tier is tracked, its mail overwritten, and its note neither.
type change struct {
	key, at          int
	tier, mail, note string
}

type version struct {
	change
	// to is 0 while it is current.
	to, seen int
	// surrogate is what the table has numbered it, once that is known.
	surrogate string
}

// dimension is the plain model of scd2: the versions of each key, in order.
type dimension struct {
	versions  map[int][]*version
	keepsSeen bool
	counts    report.TableChanges
}

// sortChanges does what the compiler has done before the rows reach the table.
func sortChanges(rows []change) {
	slices.Reverse(rows)
	slices.SortStableFunc(rows, func(a, b change) int { return cmp.Or(a.at-b.at, a.key-b.key) })
}

const refusedTier = "bad"

// load returns the rejects, and the version of each row that is passed on.
func (d *dimension) load(rows []change) (rejects []string, passed map[int]*version) {
	d.counts, passed = report.TableChanges{}, map[int]*version{}
	taken := map[[2]int]*version{}
	for i, row := range rows {
		slot := [2]int{row.key, row.at}
		switch {
		case taken[slot] != nil:
			d.counts.Unchanged++
		case row.tier == refusedTier:
			rejects = append(rejects, fmt.Sprint(i+1, " 23514"))
			continue
		default:
			taken[slot] = d.apply(row)
		}
		passed[i+1] = taken[slot]
	}
	return rejects, passed
}

func (d *dimension) apply(row change) *version {
	all := d.versions[row.key]
	add := func(c change, to int) *version {
		v := &version{change: c, to: to, seen: c.at}
		d.versions[row.key] = append(d.versions[row.key], v)
		slices.SortFunc(d.versions[row.key], func(a, b *version) int { return a.at - b.at })
		return v
	}
	if all == nil {
		d.counts.Inserted++
		return add(row, 0)
	}
	current, count := all[len(all)-1], &d.counts.Unchanged
	defer func() { *count++ }()
	if row.at < current.at || d.keepsSeen && row.at < current.seen {
		row.mail = current.mail
	} else if row.mail != current.mail {
		count = &d.counts.Changed
		for _, v := range all {
			v.mail = row.mail
		}
	}
	if row.at < all[0].at {
		count = &d.counts.Inserted
		return add(row, all[0].at)
	}
	held := all[slices.IndexFunc(all, func(v *version) bool { return v.to == 0 || v.to > row.at })]
	if held.tier == row.tier {
		held.seen = max(held.seen, row.at)
		return held
	}
	if d.keepsSeen && held.seen > row.at {
		again := held.change
		again.at = held.seen
		add(again, held.to)
		held.to = held.seen
	}
	if held.seen >= row.at {
		held.seen = held.at
	}
	if held.at == row.at {
		count, held.change = &d.counts.Changed, row
		return held
	}
	count = &d.counts.Inserted
	v := add(row, held.to)
	held.to = row.at
	return v
}

// history is a way to write changes to a table.
type history struct {
	*fixture
	dimension
	options spec.WriteTable
	// key and time spell those of a change.
	key, time func(int) string
}

func versioned(table, list string, v spec.Versions) spec.WriteTable {
	options := into(table, list)
	options.Mode, options.Keys, options.Versions = spec.SCD2, []int{0}, &v
	v.ValidTo, options.Fields[v.Effective].Column = "valid_to", "valid_from"
	return options
}

var firstDay = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

func (b *fixture) newHistory(seed int) *history {
	h := &history{fixture: b, dimension: dimension{versions: map[int][]*version{}, keepsSeen: seed%3 == 1}}
	keyType, keyColumn := "int", "bigint"
	if h.key = strconv.Itoa; seed%4 == 3 {
		keyType, keyColumn, h.key = "string", "varchar(9)", func(n int) string { return fmt.Sprintf("k%03d", n) }
	}
	timeType, timeColumn := "date", "date"
	h.time = func(n int) string { return firstDay.AddDate(0, 0, n).Format(time.DateOnly) }
	if seed%2 == 1 {
		timeType, timeColumn = "timestamp", "timestamp"
		h.time = func(n int) string { return firstDay.Add(time.Duration(n) * time.Hour).Format(time.DateTime) }
	}
	v, table := spec.Versions{Effective: 1, Tracked: []int{2}, Overwritten: []int{3}}, fmt.Sprint("d", seed)
	if h.keepsSeen {
		v.LastSeen = "seen"
	}
	h.options = lenient(versioned(table, "id:"+keyType+" at:"+timeType+" tier mail note", v))
	h.options.Returning, h.options.BatchSize = fields("sk:int"), []string{"", "1", "7", "", ""}[seed%5]
	b.exec(fmt.Sprintf(`CREATE TABLE %s (sk %s PRIMARY KEY, id %s NOT NULL, tier varchar(9) CHECK (tier <> 'bad'),
		mail text, note text, valid_from %s NULL, valid_to %[4]s NULL, seen %[4]s NULL)`,
		table, drivers[b.Driver].Serial, keyColumn, timeColumn))
	if seed%7 != 6 {
		b.exec(fmt.Sprintf("CREATE UNIQUE INDEX %s_key ON %[1]s (id, valid_from)", table))
	}
	if seed%6 == 2 && b.Driver != "mysql" {
		b.exec(fmt.Sprintf("CREATE UNIQUE INDEX %s_now ON %[1]s (id) WHERE valid_to IS NULL", table))
	}
	return h
}

// night loads some sorted changes, and compares everything with the model.
func (h *history) night(rows []change) {
	h.Helper()
	var lines []string
	for _, c := range rows {
		lines = append(lines, strings.Join([]string{h.key(c.key), h.time(c.at), c.tier, c.mail, c.note}, "|"))
	}
	rejects, passed := h.dimension.load(rows)
	o := h.write(h.options, lines...).succeeds().rejected(rejects...)
	if got := o.Steps[writer].Table; *got != h.counts {
		h.Errorf("the counts are %+v, and not %+v", *got, h.counts)
	}
	stored := h.read(spec.ReadTable{
		Query: "SELECT * FROM " + h.options.Table + " ORDER BY id, valid_from",
		Fields: fields(fmt.Sprintf("sk id tier mail note valid_from:%s valid_to:%[1]s seen:%[1]s",
			h.options.Fields[1].Type)),
	}).succeeds().rows
	h.equal("versions", stored, h.lines(stored)...)
	var want []string
	for _, line := range slices.Sorted(maps.Keys(passed)) {
		want = append(want, fmt.Sprint(line, "|", passed[line].surrogate))
	}
	h.equal("returned", o.rows, want...)
	if h.Failed() {
		h.Fatalf("in table %s, after\n%s", h.options.Table, strings.Join(lines, "\n"))
	}
}

// lines spells the model's versions. A new one takes its surrogate key from the stored line in its place.
func (h *history) lines(stored []string) (lines []string) {
	spell := func(n int) string {
		if n == 0 {
			return "NULL"
		}
		return h.time(n)
	}
	for _, key := range slices.Sorted(maps.Keys(h.versions)) {
		for _, v := range h.versions[key] {
			if v.surrogate == "" && len(lines) < len(stored) {
				v.surrogate, _, _ = strings.Cut(stored[len(lines)], "|")
			}
			seen := "NULL"
			if h.keepsSeen {
				seen = spell(v.seen)
			}
			cells := []string{v.surrogate, h.key(key), v.tier, v.mail, v.note, spell(v.at), spell(v.to), seen}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines
}

// withoutSeen leaves out last_seen, which a split may have had to set back.
func (h *history) withoutSeen() []string {
	plain := *h
	plain.keepsSeen = false
	return plain.lines(nil)
}

func TestVersionsAreThoseOfTheModel(t *testing.T) {
	onEach(t, func(b *fixture) {
		seeds := 12
		if testing.Short() {
			seeds = 5
		}
		for seed := range seeds {
			random, h := rand.New(rand.NewPCG(uint64(seed), 1)), b.newHistory(seed)
			pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
			keys, times := 4, 8
			if seed%4 == 0 { // long runs of keys that lie close together
				keys, times = 90, 1
			}
			for night := range 4 {
				b.config.RowSetSize = []int{3, 50, 1000, 1000}[random.IntN(4)]
				rows := make([]change, keys+random.IntN(20))
				first := 1 + random.IntN(6+2*night)
				for i := range rows {
					rows[i] = change{
						key: random.IntN(keys), at: first + random.IntN(times), tier: pick("a", "a", "A", "a ", "NULL"),
						mail: pick("x", "x", "NULL", "é'\\"), note: fmt.Sprint(night, ".", i),
					}
					if random.IntN(keys*3) == 0 {
						rows[i].tier = refusedTier
					}
				}
				sortChanges(rows)
				h.night(rows)
				before := h.withoutSeen()
				h.night(rows)
				b.equal("after the same input again", h.withoutSeen(), before...)
			}
		}
	})
}

// Whatever their order, the changes of one input must give the model the history that they tell.
func TestTheModelKeepsEveryChange(t *testing.T) {
	for seed := range uint64(200) {
		random, d := rand.New(rand.NewPCG(seed, 2)), dimension{versions: map[int][]*version{}}
		rows, truth := make([]change, 12), map[int]string{}
		for i := range rows {
			rows[i] = change{at: 1 + random.IntN(9), tier: strconv.Itoa(random.IntN(2))}
			truth[rows[i].at] = rows[i].tier
		}
		sortChanges(rows)
		d.load(rows)
		var want, got []change
		for _, at := range slices.Sorted(maps.Keys(truth)) {
			if want == nil || want[len(want)-1].tier != truth[at] {
				want = append(want, change{at: at, tier: truth[at]})
			}
		}
		for _, v := range d.versions[0] {
			got = append(got, v.change)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v give %v, and not %v", rows, got, want)
		}
	}
}

func TestNoTypeSeemsToChangeByItself(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.zone = zone.Must("Asia/Kolkata")
		own := map[string]string{
			"sqlite":   "j text, t time, c char(5), f real, b boolean, z timestamp",
			"postgres": "j jsonb, t time(0), c char(5), f real, b boolean, z timestamptz",
			"mysql":    "j json, t time, c char(5), f float, b bit(1), z timestamp NULL",
		}[b.Driver]
		bounds := "timestamp NULL"
		b.exec("CREATE TABLE d (id int, n decimal(9,3), " + own + ", valid_from " + bounds + ", valid_to " + bounds +
			", seen " + bounds + ", UNIQUE (id, valid_from))")
		options := versioned("d", "id:int at:timestamp n:5,1 j t c f:float b:bool z:timestamp",
			spec.Versions{Effective: 1, Tracked: []int{2, 3, 4, 5, 6, 7, 8}, LastSeen: "seen"})
		row := func(day int, n string) string {
			return fmt.Sprintf(`1|2026-01-0%d 10:00:00|%s|{"b":1,  "a":2}|12:30|ab |0.1|true|2026-06-01 01:02:03`,
				day, n)
		}
		b.write(options, row(1, "1.5"), row(5, "1.5")).succeeds()
		b.holds("SELECT count(*) FROM d", "1")
		b.write(options, row(3, "2.5")).succeeds() // the first version is copied
		b.write(options, row(7, "1.5")).succeeds()
		b.equal("versions", b.read(spec.ReadTable{
			Query:  "SELECT * FROM d ORDER BY valid_from",
			Fields: fields("n:5,1 z:timestamp valid_from:timestamp valid_to:timestamp"),
		}).succeeds().rows,
			"1.5|2026-05-31 19:32:03|2026-01-01 04:30:00|2026-01-03 04:30:00", // in UTC
			"2.5|2026-05-31 19:32:03|2026-01-03 04:30:00|2026-01-05 04:30:00",
			"1.5|2026-05-31 19:32:03|2026-01-05 04:30:00|NULL")
	})
}

func tiers(table string) spec.WriteTable {
	options := versioned(table, "id:int at:date tier", spec.Versions{Effective: 1, Tracked: []int{2}})
	options.Create, options.SurrogateKey = true, "sk"
	return options
}

func (b *fixture) hasTiers(want ...string) {
	b.Helper()
	query := spec.ReadTable{
		Query: "SELECT * FROM d ORDER BY id, valid_from", Fields: fields("id:int tier valid_from:date valid_to:date"),
	}
	b.equal("versions", b.read(query).succeeds().rows, want...)
}

func TestVersionsAreAllOrNothing(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.write(tiers("d"), "1|2026-01-01|a", "2|2026-01-01|a").succeeds()
		b.write(tiers("d"), "1|2026-01-02|b", "2|NULL|b").fails("at", "starts a version")
		b.hasTiers("1|a|2026-01-01|NULL", "2|a|2026-01-01|NULL")

		rows := []string{"1|2026-01-03|c", "1|2026-01-03|x", "2|2026-01-03|c"}
		b.load(b.Context(), load{WriteTable: tiers("d"), rows: rows, abortAt: 2, abort: spec.AbortStopInput}).succeeds()
		b.hasTiers("1|a|2026-01-01|2026-01-03", "1|c|2026-01-03|NULL", "2|a|2026-01-01|NULL")
	})
}

func TestAVersionMayFillAGap(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.write(tiers("d"), "1|2026-01-01|a", "2|2026-01-01|a", "1|2026-01-09|b").succeeds()
		b.exec("UPDATE d SET valid_to = '2026-01-03' WHERE tier = 'a'")
		b.write(tiers("d"), "1|2026-01-05|a", "2|2026-01-05|a").succeeds()
		b.hasTiers("1|a|2026-01-01|2026-01-03", "1|a|2026-01-05|2026-01-09", "1|b|2026-01-09|NULL",
			"2|a|2026-01-01|2026-01-03", "2|a|2026-01-05|NULL")
	})
}

func TestVersionsOfRunsAtOnceNeverOverlap(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.write(tiers("d"), "0|2026-01-01|a").succeeds()
		var runs sync.WaitGroup
		outcomes := make([]*outcome, 4)
		for i := range outcomes {
			runs.Go(func() {
				outcomes[i] = b.write(tiers("d"), numbered(200, func(n int) string {
					return fmt.Sprintf("%d|2026-01-0%d|t%[2]d", n, i+1)
				})...)
			})
		}
		runs.Wait()
		for _, o := range outcomes {
			o.succeeds()
		}
		b.holds("SELECT count(*), count(valid_to) FROM d", "801|600")
		b.holds(`SELECT count(*) FROM d x JOIN d y ON x.id = y.id AND x.valid_from < y.valid_from
			AND (x.valid_to IS NULL OR x.valid_to > y.valid_from)`, "0")
	})
}

func TestATableThatCannotHoldVersionsIsRefused(t *testing.T) {
	onEach(t, func(b *fixture) {
		for i, c := range [][2]string{
			{"id int PRIMARY KEY, valid_from date, valid_to date", "only one version of each (id)"},
			{"id int, valid_from date, valid_to date NOT NULL", "must take a null"},
			{"id int, valid_from date, valid_to timestamp NULL", "give them the same type"},
			{"id int, valid_from date", `no column "valid_to"; give its name as valid_from, valid_to`},
		} {
			table := fmt.Sprint("d", i)
			b.exec("CREATE TABLE " + table + " (tier text, " + c[0] + ")")
			b.write(tiers(table), "1|2026-01-01|a").fails(c[1])
		}
	})
}

func TestAnotherSpellingOfAStartIsStillEnded(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
		b.exec("CREATE TABLE d (id int, tier text, valid_from text, valid_to text, UNIQUE (id, valid_from))",
			"INSERT INTO d VALUES (1, 'a', '2026-01-01T00:00:00Z', NULL), (2, 'a', '2026-01-02T00:00:00Z', NULL)")
		b.write(tiers("d"), "1|2026-01-02|b", "2|2026-01-02|b").succeeds()
		b.holds("SELECT id, tier, valid_to IS NULL FROM d ORDER BY 1, 2", "1|a|0", "1|b|1", "2|b|1")
	})
}
