package engine

// Sequence numbers the rows that reach one point of a phase, from 0 and in input order.
type Sequence struct {
	turnstile Turnstile
	next      int64
}

// NewSequence returns a sequence that starts at 0.
func NewSequence() *Sequence { return &Sequence{} }

// Numbering is a worker's handle on a [Sequence].
type Numbering struct {
	sequence *Sequence
	block    *Block
	first    int64
}

// Attach returns the worker's handle.
func (s *Sequence) Attach(b *Block) *Numbering { return &Numbering{sequence: s, block: b} }

// Resolve reserves numbers for the block's rows.
func (n *Numbering) Resolve(rows int) {
	if n.block.Replaying() {
		return
	}
	s := n.sequence
	n.block.Enter(&s.turnstile)
	n.first = s.next
	s.next += int64(rows)
	n.block.Leave(&s.turnstile)
}

// At returns the number of the block's ith row.
func (n *Numbering) At(i int) int64 { return n.first + int64(i) }
