// Package pattern matches whole strings against regular expressions, a byte at a time through a table.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	// Runes that the pattern cannot tell apart share a class. Class i starts at bounds[i].
	bounds []rune
	ascii  [utf8.RuneSelf]uint16
	// next holds a row of successors for each state, a state being the offset of its row. State 0 is dead.
	next  []uint32
	start uint32
	final []bool
	// certain is the state that accepts whatever follows, or 0 if there is none.
	certain uint32
	// literals are texts that every match holds. Looking for them is much faster than the table.
	literals []string

	// general serves a pattern whose table would be too large, or that looks at word or line boundaries.
	general *regexp.Regexp
}

// maxCells bounds the table, and with it the time that a binary spends on a pattern when it starts.
const maxCells = 1 << 15

// MustCompile compiles a pattern that the compiler has checked.
func MustCompile(source string) *Pattern {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		panic(err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		panic(err)
	}
	p := &Pattern{literals: literals(tree)}
	if !p.tabulate(program) {
		anchored := []*syntax.Regexp{{Op: syntax.OpBeginText}, tree, {Op: syntax.OpEndText}}
		whole := &syntax.Regexp{Op: syntax.OpConcat, Sub: anchored}
		return &Pattern{literals: p.literals, general: regexp.MustCompile(whole.String())}
	}
	return p
}

// shortText is the length up to which the table is as fast as a search.
const shortText = 24

// literals returns the texts that a pattern cannot match without.
func literals(re *syntax.Regexp) (found []string) {
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return []string{string(re.Rune)}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus,
		re.Op == syntax.OpRepeat && re.Min > 0:
		for _, sub := range re.Sub {
			found = append(found, literals(sub)...)
		}
	}
	return found
}

// Matches reports whether all of s matches.
func Matches(s string, p *Pattern) bool {
	isMissing := func(literal string) bool { return !strings.Contains(s, literal) }
	if len(s) > shortText && slices.ContainsFunc(p.literals, isMissing) {
		return false
	}
	if p.general != nil {
		return p.general.MatchString(s)
	}
	state, next, certain := p.start, p.next, p.certain
	for i := 0; i < len(s) && state != 0 && state != certain; {
		if c := s[i]; c < utf8.RuneSelf {
			state = next[state+uint32(p.ascii[c])]
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		state = next[state+uint32(p.classOf(r))]
		i += size
	}
	return p.final[state]
}

func (p *Pattern) classOf(r rune) int {
	i, starts := slices.BinarySearch(p.bounds, r)
	if starts {
		return i
	}
	return i - 1
}

// classify divides the runes into classes. It reports false if the pattern has an assertion that a table cannot hold.
func (p *Pattern) classify(program *syntax.Prog) bool {
	const textEnds = syntax.EmptyBeginText | syntax.EmptyEndText
	p.bounds = []rune{0, '\n', '\n' + 1}
	for _, inst := range program.Inst {
		switch {
		case inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^textEnds != 0:
			return false
		case len(inst.Rune) == 1:
			first := inst.Rune[0]
			p.bounds = append(p.bounds, first, first+1)
			for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
				p.bounds = append(p.bounds, r, r+1)
			}
		default:
			for i := 0; i < len(inst.Rune); i += 2 {
				p.bounds = append(p.bounds, inst.Rune[i], inst.Rune[i+1]+1)
			}
		}
	}
	slices.Sort(p.bounds)
	p.bounds = slices.Compact(p.bounds)
	for c := range p.ascii {
		p.ascii[c] = uint16(p.classOf(rune(c)))
	}
	return true
}

// tabulate builds the table by the subset construction: a state is the set of instructions that are waiting.
func (p *Pattern) tabulate(program *syntax.Prog) bool {
	if !p.classify(program) {
		return false
	}
	width := len(p.bounds)
	sets, states := [][]rune{nil}, map[string]uint32{"": 0}
	isMatch := func(pc rune) bool { return program.Inst[pc].Op == syntax.InstMatch }
	endless := map[rune]bool{} // the instructions of a final (?s:.*)
	for pc, inst := range program.Inst {
		if inst.Op == syntax.InstRuneAny {
			after := follow(program, []rune{rune(inst.Out)}, 0)
			endless[rune(pc)] = slices.Contains(after, rune(pc)) && slices.ContainsFunc(after, isMatch)
		}
	}
	stateOf := func(set []rune) uint32 {
		// Once the rest may be anything, what else is waiting no longer matters.
		at := slices.IndexFunc(set, func(pc rune) bool { return endless[pc] })
		if at >= 0 && slices.ContainsFunc(set, isMatch) {
			set = follow(program, []rune{rune(program.Inst[set[at]].Out)}, 0)
			defer func() { p.certain = states[string(set)] }()
		}
		state, known := states[string(set)]
		if !known {
			state = uint32(len(sets) * width)
			states[string(set)], sets = state, append(sets, set)
		}
		return state
	}
	// The start is a state apart, since only there does ^ hold.
	p.start = uint32(width)
	sets = append(sets, follow(program, []rune{rune(program.Start)}, syntax.EmptyBeginText))

	for i := 0; i < len(sets); i++ { //nolint:intrange // stateOf adds to sets
		if len(sets)*width > maxCells || len(program.Inst) > maxCells {
			return false
		}
		for _, r := range p.bounds {
			var moved []rune
			for _, pc := range sets[i] {
				if inst := &program.Inst[pc]; consumes(inst, r) {
					moved = append(moved, rune(inst.Out))
				}
			}
			p.next = append(p.next, stateOf(follow(program, moved, 0)))
		}
		at := syntax.EmptyEndText
		if i == 1 {
			at |= syntax.EmptyBeginText
		}
		accepts := slices.ContainsFunc(follow(program, sets[i], at), isMatch)
		p.final = append(append(p.final, accepts), make([]bool, width-1)...)
	}
	return true
}

func consumes(inst *syntax.Inst, r rune) bool {
	switch inst.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return inst.MatchRune(r)
	}
	return false
}

// follow takes every move that reads nothing. Instruction numbers are held as runes, so that a set can key a map.
func follow(program *syntax.Prog, from []rune, at syntax.EmptyOp) (waiting []rune) {
	seen := map[rune]bool{}
	for stack := slices.Clone(from); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &program.Inst[pc]; {
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			stack = append(stack, rune(inst.Out), rune(inst.Arg))
		case inst.Op == syntax.InstNop || inst.Op == syntax.InstCapture,
			inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^at == 0:
			stack = append(stack, rune(inst.Out))
		case inst.Op != syntax.InstFail:
			waiting = append(waiting, pc)
		}
	}
	slices.Sort(waiting)
	return waiting
}
