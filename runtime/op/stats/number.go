package stats

import "github.com/sluice-etl/sluice/runtime/op/internal/hashed"

// numberer finds the groups of a worker's rows, and adds the rows to their tallies.
type numberer struct {
	stats *Stats
	// numbers has the group of each row, and highest is the greatest so far.
	numbers []number
	highest number
	// homeless lists the rows whose groups have no room in the table. Their tallies have overflowed.
	homeless   []int
	overflowed *overflowed

	// The memo spares the shared table the rows of few groups. It rests for some blocks when it knows few rows.
	memo     *hashed.Memo
	memoised [hashed.MostMemoised]memoised
	indexes  []uint16
	resting  int

	// The rows that the memo lacks, and the tallies of those.
	unknown []int
	tallies []tally
	ids     []int32
}

// memoised counts the rows of a group that its tally lacks, and the nulls that they had in place of values.
type memoised struct {
	number      number
	rows, nulls int64
}

const restingBlocks = 16

// numberBlock takes the rows of a block, given the position of the first. That lies after those of its earlier blocks,
// so a group's first row is never one that the memo knows.
func (n *numberer) numberBlock(keys *hashed.Keys, ranked []Ranked, first int64) {
	rows := keys.Len()
	n.numbers, n.tallies, n.indexes = resized(n.numbers, rows), resized(n.tallies, rows), resized(n.indexes, rows)
	if n.resting > 0 {
		clear(n.indexes)
	} else {
		n.memo.Find(n.indexes, keys)
	}
	numbers, unknown := n.numbers, n.sift()
	for _, row := range unknown {
		n.tallies[row] = tally{1, int64(len(ranked)), leadOf(first + int64(row))}
	}
	for i := range ranked {
		for _, row := range ranked[i].nulls { // only one of the two counts
			n.memoised[n.indexes[row]].nulls++
			n.tallies[row].values--
		}
	}
	n.lookUp(keys, keys.RouteOnly(unknown), n.tallies)

	for i := 0; i < len(unknown) && !n.memo.Full(); i++ {
		if row := unknown[i]; numbers[row] != unnumbered {
			n.memoised[n.memo.Add(keys, row)].number = numbers[row]
		}
	}
	if n.resting > 0 {
		n.resting--
	} else if n.memo.Full() && len(unknown) > rows-rows/4 {
		n.resting = restingBlocks
	}
}

// sift numbers the rows that the memo knows, and returns the others.
func (n *numberer) sift() (unknown []int) {
	n.unknown = resized(n.unknown, len(n.indexes))
	numbers, unknown, count := n.numbers[:len(n.indexes)], n.unknown, 0
	for row, index := range n.indexes {
		if index == 0 {
			unknown[count], count = row, count+1
			continue
		}
		m := &n.memoised[index%hashed.MostMemoised]
		m.rows++
		numbers[row] = m.number
	}
	return unknown[:count]
}

// numberAll takes rows that come with their tallies.
func (n *numberer) numberAll(keys *hashed.Keys, tallies []tally) {
	n.numbers = resized(n.numbers, keys.Len())
	n.lookUp(keys, keys.Route(), tallies)
}

// lookUp takes rows to their segments. It leaves those that are busy for last.
func (n *numberer) lookUp(keys *hashed.Keys, routed [][]hashed.Ref, tallies []tally) {
	n.homeless = n.homeless[:0]
	var busy uint64
	for i, refs := range routed {
		switch {
		case len(refs) == 0:
		case n.stats.groups[i].mu.TryLock():
			n.insert(i, keys, refs, tallies)
		default:
			busy |= 1 << i
		}
	}
	for i, refs := range routed {
		if busy>>i&1 != 0 {
			n.stats.groups[i].mu.Lock()
			n.insert(i, keys, refs, tallies)
		}
	}
	for _, row := range n.homeless {
		n.overflowed.add(keys.At(row), item{tally: tallies[row]})
	}
}

// insert works in a segment that has been locked, and unlocks it.
func (n *numberer) insert(segment int, keys *hashed.Keys, refs []hashed.Ref, tallies []tally) {
	segments, s := len(n.stats.groups), &n.stats.groups[segment]
	defer s.mu.Unlock()
	s.table.Full = s.table.Full || len(s.table.Entries) > mostGroups/segments
	n.ids = s.table.Insert(n.ids[:0], keys, refs)
	entries, numbers, highest := s.table.Entries, n.numbers, n.highest
	for i, id := range n.ids {
		row := refs[i].Row()
		if id == hashed.Absent {
			numbers[row], n.homeless = unnumbered, append(n.homeless, row)
			continue
		}
		numbers[row] = number(int(id)*segments + segment)
		highest = max(highest, numbers[row])
		entries[id].Value.add(tallies[row])
	}
	n.highest = highest
}

// settle adds the rows that the memos have counted to their tallies, once the workers have ended.
func (s *Stats) settle() {
	for _, w := range s.writers {
		for _, m := range w.numberer.memoised[1:] {
			if m.rows > 0 {
				table, id := s.group(m.number)
				table.Entries[id].Value.add(tally{rows: m.rows, values: m.rows*int64(len(w.Ranked)) - m.nulls})
			}
		}
	}
}
