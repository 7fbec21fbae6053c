package pattern

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-etl/sluice/runtime/value"
)

// agree compares everything that this package does with a pattern to what package regexp does.
func agree(t *testing.T, re *regexp.Regexp, texts ...string) {
	t.Helper()
	source, a := re.String(), new(value.Arena)
	finder, whole, anywhere := MustCompileFinder(source), MustCompile(source), MustCompileAnywhere(source)
	longest := regexp.MustCompile(source)
	longest.Longest()
	all := "<"
	for group := range re.NumSubexp() + 1 {
		all += fmt.Sprintf("${%d},", group)
	}
	for _, text := range texts {
		check := func(what string, got, want any) {
			if got != want {
				t.Fatalf("%s of %q in %q: got %#v, want %#v", what, source, text, got, want)
			}
		}
		span := longest.FindStringIndex(text)
		check("a match anywhere", Matches(text, anywhere), span != nil)
		check("a whole match", Matches(text, whole), span != nil && span[1]-span[0] == len(text))
		groups := append(re.FindStringSubmatch(text), make([]string, re.NumSubexp()+1)...)
		for group := range re.NumSubexp() + 1 {
			check(fmt.Sprint("group ", group), Extract(text, finder, int64(group)), groups[group])
		}
		for _, replacement := range []string{"", "-", all} {
			want := re.ReplaceAllString(text, replacement)
			check("replacing by "+replacement, Replace(a, text, finder, replacement), want)
		}
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomPattern(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, "a", "a", "b", "ab", "é", "😀", " ", `\n`, ".", "(?s:.)", "[ab]", "[^a]",
			`\d`, `\w`, `\s`, `\pL`, "k", `\x{FFFD}`, `[^\x00-\x{10FFFF}]`, "", "^", "$", `\A`, `\z`, `\b`, `\B`)
	}
	sub := func() string { return randomPattern(random, random.IntN(depth)) }
	switch random.IntN(7) {
	case 0:
		return sub() + "|" + sub()
	case 1:
		return pick(random, "(", "(", "(?i:", "(?m:", "(?U:") + sub() + ")"
	case 2, 3:
		group := pick(random, "(", "(?:") + sub() + ")"
		return group + pick(random, "*", "+", "?", "{2}", "{1,3}", "{0}") + pick(random, "", "?")
	}
	return sub() + sub() + sub()
}

func TestFindsWhatRegexpFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []string{"a", "a", "a", "b", "b", "A", "é", "É", "😀", "1", "K", "\u212a", " ", "\n", "\xff", "\xc3"}
	for range 1200 {
		texts := make([]string, 12)
		for i := range texts {
			for range random.IntN(1 + i*i/3) {
				texts[i] += pick(random, letters...)
			}
		}
		agree(t, regexp.MustCompile(pick(random, "", "", "(?m)")+randomPattern(random, 5)), texts...)
	}
}

// everyday holds patterns such as users write, each with a text that it matches.
var everyday = []struct{ name, source, text string }{
	{
		"log", `^(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) (.*?) HTTP/[\d.]+" (\d{3}) (\d+|-)`,
		`192.0.2.17 - - [10/Oct/2024:13:55:36 +0000] "GET /shop/items/42?colour=red HTTP/1.1" 200 2326`,
	},
	{"email", `\b([\w.+-]+)@([\w-]+(?:\.[\w-]+)+)\b`, "Please write to sales.north+eu@mail.example.org before Friday."},
	{"spaces", `\s+`, "624  Rue de l'Église,\t69968   Köln "},
	{"ends", `^\s+|\s+$`, "  624 Rue de l'Église, 69968 Köln  "},
	{"words", `(?i)\b(street|road|avenue|lane|drive|court|place|square)\b`, "Flat 3, 178 Old Park Lane, 32559 Leeds"},
	{"letters", `(\p{Lu})(\p{Ll}+) (\pL+)`, "для Анна Каренина, Zoë Müller"},
	{"greedy", `(.*)/(.*)\.(.*)`, "exports/2024/10/orders.eu.csv"},
}

func TestEverydayPatternsHaveTables(t *testing.T) {
	for _, c := range everyday {
		if f := MustCompileFinder(c.source); f.table == nil || Extract(c.text, f, 0) == "" {
			t.Errorf("%s has no table or no match", c.name)
		}
		agree(t, regexp.MustCompile(c.source), c.text, c.text[3:], strings.Repeat(c.text+"\n", 40))
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	for _, c := range everyday {
		f.Add(c.source, c.text)
	}
	f.Add(`(a*)+?(|b)*\B`, "aab\xff")
	f.Fuzz(func(t *testing.T, source, text string) {
		if re, err := regexp.Compile(source); err == nil && len(source) < 100 {
			agree(t, re, text)
		}
	})
}

func TestFinderFallsBackPastItsLimits(t *testing.T) {
	sources := []string{`([ab]*)a([ab]{20})`, strings.Repeat("(.)", maxGroups+1), `(?:a?){1000}(a{1,900})`}
	for _, source := range sources {
		if MustCompileFinder(source).table != nil {
			t.Errorf("%s has a table", source)
		}
		agree(t, regexp.MustCompile(source), "", "c", strings.Repeat("ab", 40))
	}
	agree(t, regexp.MustCompile(strings.Repeat("(.)", maxGroups)), strings.Repeat("abc", 40))
}

// Trying each start in turn would take hours here.
func TestTimeIsLinear(t *testing.T) {
	text := strings.Repeat("a", 1<<20)
	if Extract(text+" ab", MustCompileFinder(`(a+)+[bc]`), 1) != "a" ||
		Replace(new(value.Arena), text, MustCompileFinder(`(a)`), "$1") != text {
		t.Fatal("wrong result")
	}
}

func TestReplacements(t *testing.T) {
	a, f := new(value.Arena), MustCompileFinder(`(?P<n>\d+)-(\d+)?|(?P<n>x)`)
	for replacement, want := range map[string]string{
		"${2}_$1": "a2_1b_3c_", "$2_$01": "a2_1b_3c_", "[$n]": "a[1]b[3]c[x]",
		"$$1$ ${}$": "a$1$ ${}$b$1$ ${}$c$1$ ${}$",
	} {
		if _, fault := CheckReplacement(f, replacement); fault != value.OK {
			t.Errorf("%s is refused", replacement)
		}
		if got := Replace(a, "a1-2b3-cx", f, replacement); got != want {
			t.Errorf("%s: got %s, want %s", replacement, got, want)
		}
	}
	for _, replacement := range []string{"$4", "$n_", "${m}", "${-1}", "$99999999999999999999"} {
		if _, fault := CheckReplacement(f, replacement); fault != value.NoSuchGroup {
			t.Errorf("%s is accepted", replacement)
		}
	}
	if got := Extract("1-", f, 2) + Extract("1-", f, 4) + Extract("1-", f, -1) + Extract("y", f, 1); got != "" {
		t.Errorf("groups that are not there give %q", got)
	}
}

func TestSharedByGoroutines(t *testing.T) {
	f := MustCompileFinder(`(\d+)-(\w+)`)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			a, word := new(value.Arena), strings.Repeat("w", 1+40*n)
			for range 200 {
				if Replace(a, "1-"+word, f, "$2 "+word) != word+" "+word || Extract("1-"+word, f, 2) != word {
					t.Error("wrong result")
					return
				}
			}
		})
	}
	group.Wait()
}

func TestNothingAllocates(t *testing.T) {
	a := new(value.Arena)
	for _, c := range everyday {
		f := MustCompileFinder(c.source)
		// The race detector makes a pool drop some of what it is given, so the best run counts.
		least := 1.0
		for range 100 {
			least = min(least, testing.AllocsPerRun(1, func() {
				a.Reset()
				Extract(c.text, f, 1)
				Replace(a, c.text, f, "<$0>")
				Replace(a, c.text, f, "$1")
			}))
		}
		if least > 0 {
			t.Errorf("%s allocates", c.name)
		}
	}
}

func BenchmarkEveryday(b *testing.B) {
	for _, c := range everyday {
		a, f, re := new(value.Arena), MustCompileFinder(c.source), regexp.MustCompile(c.source)
		replacement := fmt.Sprintf("<${%d}>", min(1, re.NumSubexp()))
		run := func(name string, work func()) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					work()
				}
			})
		}
		run("compile", func() { MustCompileFinder(c.source) })
		run("table", func() { a.Reset(); Replace(a, c.text, f, replacement) })
		run("regexp", func() { re.ReplaceAllString(c.text, replacement) })
	}
}
