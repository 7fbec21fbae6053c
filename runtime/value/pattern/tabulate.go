package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Past any of these limits, a pattern gets no table. They bound the memory and the time that it takes at start-up.
const (
	maxCells  = 1 << 16
	maxMoves  = 1 << 18
	maxWork   = 1 << 21 // instructions visited
	maxGroups = 31      // so that a move's slots fit in a word
)

// A state is what a row of the table stands for.
type state struct {
	// threads are instructions, each reached by reading the last character.
	threads []uint32
	// eldest counts the threads, at the front, that started where the automaton was last idle.
	eldest int
	// searching says that a thread starts at each character, as it does until a match is found.
	searching bool
	// before stands for the last character, as far as assertions tell it from others; -1 is the start of the text.
	before rune
}

// A thread waits at an instruction that reads a character or ends a match.
type thread struct {
	pc uint32
	move
}

// A builder makes a table by the subset construction.
type builder struct {
	table
	program *syntax.Prog
	// traced says that the order of threads and their moves are kept. Without them, a table is smaller and tells only
	// whether there is a match.
	traced     bool
	anchored   bool
	assertions syntax.EmptyOp // all that the program has

	samples []rune     // a character of each column
	reads   [][]uint16 // the columns that each instruction reads

	states []state
	rows   map[string]uint16
	work   int

	// Scratch memory.
	key     []byte
	threads []uint32
	waiting []thread
	movers  [][]thread // by column
	visited []int      // by instruction: the last visit that reached it
	visit   int
}

// tabulate returns the table of a pattern, or nil if that would pass a limit.
func tabulate(tree *syntax.Regexp, traced bool) *table {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || traced && tree.MaxCap() > maxGroups {
		return nil
	}
	b := &builder{
		program: program, traced: traced, anchored: program.StartCond()&syntax.EmptyBeginText != 0,
		rows: map[string]uint16{}, visited: make([]int, len(program.Inst)),
	}
	if !b.classify() {
		return nil
	}
	b.movers = make([][]thread, len(b.samples))
	if traced {
		for i := range program.Inst {
			b.moves = append(b.moves, move{parent: uint32(i)})
		}
	}

	b.rowOf(state{}) // row 0 has no threads and starts none
	b.start = b.rowOf(state{searching: true, before: b.standIn(-1)})
	if !b.anchored {
		for c := range b.idle {
			b.idle[c] = b.rowOf(state{searching: true, before: b.standIn(rune(c))})
		}
	}
	starts := len(b.states)
	for i := 0; i < len(b.states); i++ { //nolint:intrange // addRow adds to states
		b.addRow(b.states[i])
		if len(b.states)*len(b.samples) > maxCells || len(b.moves) > maxMoves || b.work > maxWork {
			return nil
		}
	}
	b.findOpeners(starts)
	b.findWithin()
	b.dropOutdoneMatches()
	return new(b.table)
}

func (b *builder) findWithin() {
	read := make([]bool, len(b.samples))
	for _, columns := range b.reads {
		for _, column := range columns {
			read[column] = true
		}
	}
	for i, first := range b.bounds {
		read[wideColumn] = read[wideColumn] || first >= utf8.RuneSelf && read[b.ofRange[i]]
	}
	for c, column := range b.ofByte {
		b.within[c] = read[column]
	}
}

// classify makes the alphabet. It reports false if that is too much work.
func (b *builder) classify() bool {
	b.bounds = []rune{0, '\n', '\n' + 1, utf8.RuneSelf}
	var sets []*syntax.Inst // one instruction for each set of characters
	setOf, numbers := map[int]int{}, map[string]int{}
	for pc := range b.program.Inst {
		inst := &b.program.Inst[pc]
		if inst.Op == syntax.InstEmptyWidth {
			b.assertions |= syntax.EmptyOp(inst.Arg)
		}
		if len(inst.Rune) == 0 {
			continue
		}
		b.work += len(inst.Rune)
		if b.work > maxWork {
			return false
		}
		b.key = appendKey(append(b.key[:0], byte(inst.Arg)), inst.Rune)
		if _, known := numbers[string(b.key)]; !known {
			numbers[string(b.key)], sets = len(sets), append(sets, inst)
			b.bounds = appendBounds(b.bounds, inst)
		}
		setOf[pc] = numbers[string(b.key)]
	}
	if b.assertions&wordEdges != 0 {
		b.bounds = append(b.bounds, '0', '9'+1, 'A', 'Z'+1, '_', '_'+1, 'a', 'z'+1)
	}
	slices.Sort(b.bounds)
	b.bounds = slices.Compact(b.bounds)
	b.work += len(b.bounds) * len(sets)
	if b.work > maxWork {
		return false
	}

	b.samples = []rune{endColumn: -1, wideColumn: -1}
	columns, readBy := map[string]uint16{}, make([][]uint16, len(sets))
	for _, r := range b.bounds {
		var holders []uint32
		for i, set := range sets {
			if set.MatchRune(r) {
				holders = append(holders, uint32(i))
			}
		}
		key := string(appendKey([]byte{byte(b.standIn(r))}, holders))
		if _, known := columns[key]; !known {
			columns[key], b.samples = uint16(len(b.samples)), append(b.samples, r)
			for _, i := range holders {
				readBy[i] = append(readBy[i], columns[key])
			}
		}
		b.ofRange = append(b.ofRange, columns[key])
	}
	b.reads = make([][]uint16, len(b.program.Inst))
	for pc, i := range setOf {
		b.reads[pc] = readBy[i]
	}
	b.index()
	return len(b.samples) < maxCells
}

// appendBounds appends the characters at which an instruction starts or stops matching.
func appendBounds(bounds []rune, inst *syntax.Inst) []rune {
	if len(inst.Rune) > 1 {
		for i := 0; i < len(inst.Rune); i += 2 {
			bounds = append(bounds, inst.Rune[i], inst.Rune[i+1]+1)
		}
		return bounds
	}
	first := inst.Rune[0]
	for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
		bounds = append(bounds, r, r+1)
	}
	return append(bounds, first, first+1)
}

func appendKey[T rune | uint32](key []byte, numbers []T) []byte {
	for _, n := range numbers {
		key = binary.LittleEndian.AppendUint32(key, uint32(n))
	}
	return key
}

const wordEdges = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary

// standIn returns one character for all those that the pattern's assertions cannot tell from r.
func (b *builder) standIn(r rune) rune {
	switch {
	case r < 0 && b.assertions&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0,
		r == '\n' && b.assertions&(syntax.EmptyBeginLine|syntax.EmptyEndLine) != 0:
		return r
	case syntax.IsWordChar(r) && b.assertions&wordEdges != 0:
		return 'a'
	}
	return ' '
}

// rowOf returns the offset of a state's row, and queues the state if it is new.
func (b *builder) rowOf(s state) uint16 {
	b.key = append(b.key[:0], byte(s.before), byte(s.eldest), byte(s.eldest>>8), byte(s.eldest>>16), 0)
	if s.searching {
		b.key[4] = 1
	}
	b.key = appendKey(b.key, s.threads)
	row, known := b.rows[string(b.key)]
	if !known {
		row, s.threads = uint16(len(b.states)*len(b.samples)), slices.Clone(s.threads)
		b.rows[string(b.key)], b.states = row, append(b.states, s)
	}
	return row
}

// addRow appends the cells of a state.
func (b *builder) addRow(s state) {
	row := len(b.cells)
	b.cells = append(b.cells, make([]uint32, len(b.samples))...)
	if b.traced {
		b.firstMove = append(b.firstMove, make([]uint32, len(b.samples))...)
	}
	// Which assertions hold depends on the next character, but most columns agree.
	holding := func(column int) syntax.EmptyOp {
		return syntax.EmptyOpContext(s.before, b.samples[column]) & b.assertions
	}
	b.cells[row+wideColumn] = undecoded
	for first := range b.samples {
		if b.cells[row+first] != 0 {
			continue
		}
		context := holding(first)
		match := b.advance(s, context)
		for column := first; column < len(b.samples); column++ {
			if column != wideColumn && holding(column) == context {
				b.cells[row+column] = b.cell(s, match, row, column)
			}
		}
	}
}

// advance takes the threads of a state as far as they go without reading, and lists in movers those that read each
// column. If one ends a match, it returns that one's move, and drops the threads that are less preferred.
func (b *builder) advance(s state, context syntax.EmptyOp) (match *move) {
	b.visit++
	b.waiting = b.waiting[:0]
	for i, pc := range s.threads {
		b.follow(pc, move{parent: uint32(i)}, context)
	}
	if s.searching {
		b.follow(uint32(b.program.Start), move{slots: 1, parent: uint32(len(s.threads))}, context)
	}

	for column := range b.movers {
		b.movers[column] = b.movers[column][:0]
	}
	for i, t := range b.waiting {
		if b.program.Inst[t.pc].Op == syntax.InstMatch {
			return &b.waiting[i].move
		}
		b.work += len(b.reads[t.pc])
		if b.work > maxWork {
			break
		}
		for _, column := range b.reads[t.pc] {
			b.movers[column] = append(b.movers[column], t)
		}
	}
	return nil
}

// follow adds to waiting, in order of preference, the threads that an instruction leads to.
func (b *builder) follow(pc uint32, m move, context syntax.EmptyOp) {
	for b.visited[pc] != b.visit {
		b.visited[pc] = b.visit
		b.work++
		inst := &b.program.Inst[pc]
		switch inst.Op {
		case syntax.InstFail:
			return
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			b.follow(inst.Out, m, context)
			pc = inst.Arg
			continue
		case syntax.InstCapture:
			m.slots |= 1 << inst.Arg
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context != 0 {
				return
			}
		default:
			b.waiting = append(b.waiting, thread{pc, m})
			return
		}
		pc = inst.Out
	}
}

// cell moves the threads that advance has listed for a column, and returns the cell, which is never 0.
func (b *builder) cell(s state, match *move, row, column int) (cell uint32) {
	isEldest := func(m move) bool { return len(s.threads) == 0 || int(m.parent) < s.eldest }
	if match != nil {
		if !b.traced {
			return matched | finished
		}
		cell = matched
		if isEldest(*match) {
			cell |= fromOrigin
		}
		b.moves = append(b.moves, *match)
	}
	if b.traced && row > 0 {
		b.firstMove[row+column] = uint32(len(b.moves))
	}

	next := state{
		threads:   b.threads[:0],
		searching: s.searching && match == nil && !b.anchored && column != endColumn,
		before:    b.standIn(b.samples[column]),
	}
	b.visit++
	for _, t := range b.movers[column] {
		pc := b.program.Inst[t.pc].Out
		if b.visited[pc] == b.visit {
			continue
		}
		b.visited[pc] = b.visit
		next.threads = append(next.threads, pc)
		if b.traced {
			b.moves = append(b.moves, t.move)
			if isEldest(t.move) {
				next.eldest++
			}
		}
	}
	b.threads = next.threads
	if !b.traced {
		slices.Sort(next.threads)
	}

	switch {
	case len(next.threads) > 0:
		return cell | uint32(b.rowOf(next))
	case next.searching:
		return toIdle
	}
	return cell | finished
}

// findOpeners finds the bytes at which a match may start, given how many states there are without threads.
func (b *builder) findOpeners(starts int) {
	width := len(b.samples)
	for i, r := range b.bounds {
		opens := false
		for row := width; row < starts*width; row += width {
			opens = opens || b.cells[row+int(b.ofRange[i])] != toIdle
		}
		end := rune(len(b.opens)) // any byte of a wide character stands for all of them
		if r < utf8.RuneSelf {
			end = b.bounds[i+1]
		}
		for c := min(r, utf8.RuneSelf); opens && c < end; c++ {
			b.opens[c] = true
		}
	}
	b.opener = slices.Index(b.opens[:], true)
	if slices.Contains(b.opens[b.opener+1:], true) {
		b.opener = -1
	}
}

// dropOutdoneMatches unflags each match that a longer one is sure to replace, so that a scan stops once for a+, and not
// at each a.
func (b *builder) dropOutdoneMatches() {
	width := len(b.samples)
	var sure []bool
	for row := range slices.Chunk(b.cells, width) {
		sure = append(sure, !slices.ContainsFunc(row, func(cell uint32) bool { return cell&(matched|undecoded) == 0 }))
	}
	for i, cell := range b.cells {
		if sure[int(cell&stateMask)/width] {
			b.cells[i] &^= matched | fromOrigin
		}
		b.hidesStart = b.hidesStart || b.cells[i]&(matched|fromOrigin) == matched
	}
}
