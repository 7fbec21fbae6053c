package database_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// sample makes a random value, and says from first principles whether a column holds it.
type sample func(r *rand.Rand) (text string, fits bool)

// decimals has up to 8 digits before the point, and 4 after, for a column that holds steps of a size within a bound.
func decimals(step, bound string) sample {
	unit, _ := new(big.Rat).SetString(step)
	limit, _ := new(big.Rat).SetString(bound)
	return func(r *rand.Rand) (string, bool) {
		n := big.NewRat(r.Int64N(pow10(1+r.IntN(8)))*pow10(r.IntN(5))*(1-2*r.Int64N(2)), 10_000)
		return n.FloatString(4), new(big.Rat).Quo(n, unit).IsInt() && new(big.Rat).Abs(n).Cmp(limit) <= 0
	}
}

func pow10(n int) int64 { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil).Int64() }

func ints(least, most int64) sample {
	return func(r *rand.Rand) (string, bool) {
		n := []int64{least, 0, most}[r.IntN(3)] + r.Int64N(7) - 3
		return strconv.FormatInt(n, 10), least <= n && n <= most
	}
}

func texts(most int, size func(string) int) sample {
	return func(r *rand.Rand) (string, bool) {
		letters := []rune(`a é😀'\,`)
		text := strings.Repeat("x", max(most-6, 0))
		for range r.IntN(8) {
			text += string(letters[r.IntN(len(letters))])
		}
		return text, size(text) <= most
	}
}

func times(layout string, tick time.Duration) sample {
	return func(r *rand.Rand) (string, bool) {
		ticks := []time.Duration{
			time.Microsecond, time.Millisecond, 100 * time.Millisecond, time.Second, 24 * time.Hour,
		}
		t := time.UnixMicro(1e15 + r.Int64N(1e15)).UTC().Truncate(ticks[r.IntN(len(ticks))])
		return t.Format(layout), t.Truncate(tick).Equal(t)
	}
}

func floats(r *rand.Rand) (string, bool) {
	text := fmt.Sprintf("0.%d1", r.Int64N(pow10(1+r.IntN(10))))
	f, _ := strconv.ParseFloat(text, 32)
	return text, strconv.FormatFloat(f, 'f', -1, 32) == text
}

func inside(format string, s sample) sample {
	return func(r *rand.Rand) (string, bool) {
		text, fits := s(r)
		return fmt.Sprintf(format, text), fits
	}
}

// Each value is either rejected, and does not fit; or it is, by the server's own comparison, what a wide column holds.
func TestRandomValuesIntoNarrowerColumns(t *testing.T) {
	const stamp, clock = "2006-01-02 15:04:05.999999", "15:04:05.999999"
	bytes := func(text string) int { return len(text) }
	cases := []struct {
		on, field, narrow, wide, compared string
		sample                            sample
	}{
		{"", "12,4", "decimal(5,2)", "decimal(12,4)", "n", decimals("0.01", "999.99")},
		{"", "float", "decimal(5,2)", "decimal(12,4)", "n", decimals("0.01", "999.99")},
		{"", "12,4", "bigint", "decimal(12,4)", "n", decimals("1", "1e18")},
		{"", "string", "varchar(3)", "varchar(99)", "n", texts(3, utf8.RuneCountInString)},
		{"postgres mysql", "int", "smallint", "bigint", "n", ints(-1<<15, 1<<15-1)},
		{"postgres mysql", "float", "float4", "double precision", "n", floats},
		{"postgres", "timestamp", "timestamptz(3)", "timestamptz", "n", times(stamp, time.Millisecond)},
		{"postgres", "timestamp", "date", "timestamp", "n", times(stamp, 24*time.Hour)},
		{"postgres", "string", "time(1)", "time", "n", times(clock, 100*time.Millisecond)},
		{"postgres", "string", "interval(0)", "interval", "n", times(clock, time.Second)},
		{"postgres", "12,4", "money", "numeric", "n::numeric", decimals("0.01", "1e15")},
		{"postgres", "string", "name", "text", "n::text", texts(63, bytes)},
		{"postgres", "string", "numeric(12,1)[]", "numeric[]", "n", inside("{1,%s}", decimals("0.1", "1e10"))},
		{"postgres", "string", "timestamp(0)[]", "timestamp[]", "n", inside(`{"%s"}`, times(stamp, time.Second))},
		{"mysql", "int", "mediumint unsigned", "bigint", "n", ints(0, 1<<24-1)},
		{"mysql", "int", "bit(5)", "bigint", "n + 0", ints(0, 31)},
		{"mysql", "timestamp", "datetime(3)", "datetime(6)", "n", times(stamp, time.Millisecond)},
		{"mysql", "timestamp", "timestamp NULL", "datetime(6)", "n", times(stamp, time.Second)},
		{"mysql", "timestamp", "date", "datetime(6)", "n", times(stamp, 24*time.Hour)},
		{"mysql", "string", "time(1)", "time(6)", "n", times(clock, 100*time.Millisecond)},
		{"mysql", "string", "tinytext", "text", "n", texts(255, bytes)},
		{"mysql", "int", "enum('0','1','2')", "varchar(9)", "concat(n)", ints(0, 2)},
	}
	onEach(t, func(b *fixture) {
		for i, c := range cases {
			if c.on != "" && !strings.Contains(c.on, b.Driver) {
				continue
			}
			random := rand.New(rand.NewPCG(15, uint64(i)))
			var fitting []string
			rows := numbered(80, func(id int) string {
				text, fits := c.sample(random)
				if fits {
					fitting = append(fitting, strconv.Itoa(id))
				}
				return fmt.Sprintf("%d|%s|%[2]s", id, text)
			})
			if len(fitting) < 5 || len(fitting) > len(rows)-5 {
				b.Fatalf("%s: %d of the values fit, which tests little", c.narrow, len(fitting))
			}
			table := fmt.Sprint("t", i)
			b.exec(fmt.Sprintf("CREATE TABLE %s (id int, n %s, w %s)", table, c.narrow, c.wide))
			o := b.write(lenient(into(table, fmt.Sprintf("id:int n:%s w:%[1]s", c.field))), rows...).succeeds()
			if len(o.rejects) != len(rows)-len(fitting) {
				b.Errorf("%s: %d of %d values fit, and these were rejected: %q", c.narrow, len(fitting), len(rows),
					o.rejects)
			}
			same := c.compared + " = w"
			if c.narrow == "float4" { // it has its own digits, which no wider float shows
				same = "n = CAST(w AS " + map[string]string{"postgres": "float4", "mysql": "float"}[b.Driver] + ")"
			}
			b.holds("SELECT id FROM "+table+" WHERE "+same+" ORDER BY id /* "+c.narrow+" */", fitting...)
		}
	})
}
