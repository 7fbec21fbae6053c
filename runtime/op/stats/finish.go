package stats

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/value"
)

// task is the work of completing the groups of one pile.
type task struct {
	pile int
	// chunks has those of each argument. Of their words, mixed must be put in order of group first.
	chunks       [][]chunk
	words, mixed int
}

func isMixed(chunks []chunk) bool {
	return slices.ContainsFunc(chunks, func(c chunk) bool { return c.tags != nil })
}

// tasks returns the piles, the largest first, and reports whether there is room to work on them.
func (s *Stats) tasks() (tasks []task, fit bool) {
	for pile := range min(1<<s.pileBits, s.numbers()) {
		t := task{pile: pile}
		for argument := range s.options.Ranked {
			chunks, words := s.chunks(argument, pile)
			t.chunks, t.words = append(t.chunks, chunks), t.words+words
			if isMixed(chunks) {
				t.mixed += words
			}
		}
		tasks = append(tasks, t)
	}
	slices.SortFunc(tasks, func(x, y task) int { return cmp.Or(y.mixed-x.mixed, y.words-x.words) })

	workers := min(s.run.Threads, len(tasks))
	words := s.numbers()*s.options.Distinct + workers*s.numbers()>>s.pileBits*len(s.options.Ranked)
	for _, t := range tasks[:workers] {
		words += t.mixed
	}
	need := spill.SizeOf[int64](words)
	if !s.space.Reserve(need) {
		return nil, false
	}
	s.space.Force(-need) // it is booked as it is made
	return tasks, true
}

// selectAll completes the groups when all their values are in memory.
func (s *Stats) selectAll(tasks []task) (err error) {
	counts := make([][]atomic.Int64, s.options.Distinct)
	for argument := range counts {
		if counts[argument], err = s.countDistinct(argument); err != nil {
			return err
		}
	}
	words := 1
	for _, t := range tasks {
		words += t.words
	}
	var taken atomic.Int64
	return s.run.InParallel(min(s.run.Threads, len(tasks)), func(int) error {
		f := finisher{stats: s, result: result{stats: s}, numbers: s.numbers(), distinct: counts}
		for i := taken.Add(1); i <= int64(len(tasks)); i = taken.Add(1) {
			t := &tasks[i-1]
			f.selector.run, f.selector.threads = s.run, 1+(s.run.Threads*t.words)/words // a large pile gets more
			if err := cmp.Or(s.run.Context.Err(), f.complete(t)); err != nil {
				return err
			}
		}
		return f.result.flush()
	})
}

// finisher completes one pile after another.
type finisher struct {
	stats    *Stats
	numbers  int
	distinct [][]atomic.Int64

	// arranged has the words of the mixed arguments in order of group, and ends where those of each tag end.
	arranged []int64
	ends     [][]int
	pieces   [][]int64

	selector selector
	picks    picks
	found    []int64
	result   result
}

func (f *finisher) complete(t *task) error {
	s := f.stats
	tags := (f.numbers-1-t.pile)>>s.pileBits + 1
	starts := f.arrange(t, tags)
	for tag := range tags {
		n := number(tag<<s.pileBits | t.pile)
		table, id := s.group(n)
		if id >= len(table.Entries) {
			continue
		}
		f.result.start(table.Key(id), table.Entries[id].Value)
		for argument, chunks := range t.chunks {
			f.pieces = f.pieces[:0]
			if ends := f.ends[argument]; len(ends) > 0 {
				f.pieces, starts[argument] = append(f.pieces, f.arranged[starts[argument]:ends[tag]]), ends[tag]
			} else if tag == 0 {
				for _, c := range chunks {
					f.pieces = append(f.pieces, c.words)
				}
			}
			f.rank(argument)
		}
		for _, counts := range f.distinct {
			f.result.addDistinct(counts[n].Load())
		}
		if err := f.result.end(); err != nil {
			return err
		}
	}
	return nil
}

// arrange puts the words of each mixed argument in order of group, and returns where they start.
func (f *finisher) arrange(t *task, tags int) (starts []int) {
	if len(f.arranged) < t.mixed { // only for the first task, since they come by size
		f.arranged = spill.Make[int64](f.stats.space, t.mixed)
	}
	f.ends, starts = resized(f.ends, len(t.chunks)), make([]int, len(t.chunks))
	at, arranged := 0, f.arranged
	for argument, chunks := range t.chunks {
		if !isMixed(chunks) {
			f.ends[argument] = f.ends[argument][:0]
			continue
		}
		next := resized(f.ends[argument], tags)
		clear(next)
		for _, c := range chunks {
			for i := range c.words {
				next[c.tag(i)]++
			}
		}
		f.ends[argument], starts[argument] = next, at
		for tag, count := range next {
			next[tag], at = at, at+count
		}
		for _, c := range chunks {
			for i, word := range c.words {
				to := &next[c.tag(i)]
				arranged[*to] = word
				*to++
			}
		}
	}
	return starts
}

// rank adds the percentiles of the pieces to the result.
func (f *finisher) rank(argument int) {
	p := &f.picks
	p.plan(f.stats.options.Ranked[argument].Percentiles, int64(countWords(f.pieces)))
	f.found = resized(f.found, len(p.indexes))
	f.selector.find(f.pieces, p.indexes, f.found)
	for _, word := range f.found {
		p.values = append(p.values, value.Widen(word))
	}
	f.result.addRanked(p)
}
