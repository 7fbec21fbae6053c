package engine

// Queue holds the rows of a block that several flows send to one loop, and gives them back merged by position.
type Queue[Row any] struct {
	inputs [][]queued[Row]
	taken  []int
	merged []*Row
}

type queued[Row any] struct {
	position int64
	row      Row
}

// NewQueue returns a worker's queue.
func NewQueue[Row any](b *Block, inputs int) *Queue[Row] {
	q := &Queue[Row]{inputs: make([][]queued[Row], inputs), taken: make([]int, inputs)}
	b.OnReset(func() {
		for i := range q.inputs {
			q.inputs[i] = q.inputs[i][:0]
		}
	})
	return q
}

// Next appends a row to one input, whose positions must not decrease. The caller sets every field of the row.
func (q *Queue[Row]) Next(input int, position int64) *Row {
	next := Extend(&q.inputs[input])
	next.position = position
	return &next.row
}

// Extend lengthens a slice by one element, which may hold an old value, and returns it.
func Extend[T any](list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		*list = append(*list, *new(T))
	}
	*list = (*list)[:n+1]
	return &(*list)[n]
}

// Merged returns the rows by position. Ties go to the lower input.
func (q *Queue[Row]) Merged() []*Row {
	q.merged = q.merged[:0]
	clear(q.taken)
	for {
		var first *queued[Row]
		from := 0
		for i, rows := range q.inputs {
			if at := q.taken[i]; at < len(rows) && (first == nil || rows[at].position < first.position) {
				first, from = &rows[at], i
			}
		}
		if first == nil {
			return q.merged
		}
		q.taken[from]++
		q.merged = append(q.merged, &first.row)
	}
}
