package join

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// A place orders the result. That of a left row is its number, and those of right rows come after all of them.
const firstRightPlace = 1 << 62

// partitions joins sides of any size. It deals their rows out by key, so that the right rows of each partition fit in
// memory, joins the partitions on all threads, and merges their pairs by place.
type partitions struct {
	run    *engine.Run
	scheme *hashed.Scheme
	seed   maphash.Seed
	space  *spill.Space
}

// partition holds some keys' rows, each after its place, and then their pairs.
type partition struct {
	left, right, pairs *runs.Spool
	tooLarge           bool
}

func newPartitions(run *engine.Run, scheme *hashed.Scheme) *partitions {
	return &partitions{run: run, scheme: scheme, seed: maphash.MakeSeed(), space: spill.New(run, 0)}
}

const (
	// rowOverhead is about what a table takes for a row, beyond its bytes.
	rowOverhead = 80
	// partitionBuffer is the memory through which a spool of a partition is written.
	partitionBuffer = 16 << 10
)

func (p *partitions) join(left, right *runs.Spool) (*runs.Merger, error) {
	limit, rights := p.run.Pool.Limit(), right.Read()
	share := max(limit/int64(2*p.run.Threads), 1)
	need := 2 * (rights.Bytes + rights.Records*rowOverhead) // no partition gets just its share
	all := make([]partition, max(min(need/share+1, limit/(8*partitionBuffer)), 2))
	pairs := make([]*runs.Spool, len(all))
	for i := range all {
		all[i] = partition{left: p.newSpool(), right: p.newSpool(), pairs: p.newSpool()}
		pairs[i] = all[i].pairs
	}

	var workers sync.WaitGroup
	errs := make([]error, 2+p.run.Threads)
	workers.Go(func() { errs[0] = p.deal(left, 0, all, func(to *partition) *runs.Spool { return to.left }) })
	errs[1] = p.deal(right, firstRightPlace, all, func(to *partition) *runs.Spool { return to.right })
	workers.Wait()

	var taken atomic.Int64
	for worker := 2; worker < len(errs) && errs[0] == nil && errs[1] == nil; worker++ {
		memory := spill.New(p.run, share)
		workers.Go(func() {
			for i := taken.Add(1); i <= int64(len(all)) && errs[worker] == nil; i = taken.Add(1) {
				errs[worker] = p.joinByTable(&all[i-1], memory)
			}
		})
	}
	workers.Wait()
	err := cmp.Or(errs...)
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].tooLarge { // as when one key has a great many rows
			err = joinBySort(p.run, &all[i])
		}
	}
	if err != nil {
		return nil, err
	}
	return runs.MergeSpools(p.space, pairs)
}

func (p *partitions) newSpool() *runs.Spool { return runs.NewDiskSpool(p.space, partitionBuffer) }

// deal moves the rows of a side to their partitions.
func (p *partitions) deal(side *runs.Spool, place uint64, all []partition, spool func(*partition) *runs.Spool) error {
	defer side.Free()
	var value []byte
	err := side.Read().Each(func(key, row []byte) error {
		to := place
		if len(key) > 0 {
			to = maphash.Bytes(p.seed, key)
		}
		value = append(binary.AppendUvarint(value[:0], place), row...)
		place++
		return spool(&all[to%uint64(len(all))]).Add(key, value)
	})
	for i := range all {
		err = cmp.Or(err, spool(&all[i]).Finish())
	}
	return err
}

// joinByTable makes the pairs of a partition, or marks it as too large.
func (p *partitions) joinByTable(part *partition, memory *spill.Space) error {
	defer memory.Close()
	table := hashed.NewRows(p.scheme, memory)
	if fits, err := fill(table, p.scheme, part.right.Read().Each); !fits {
		part.tooLarge = true
		return err
	}
	defer part.free()

	out, matched := pairWriter{add: part.pairs.Add}, spill.Make[bool](memory, table.Len()+1)
	var firsts []int32
	err := inBatches(p.scheme, part.left.Read().Each, func(keys *Keys, rows []byte, edges []int) (err error) {
		firsts = table.Find(firsts, keys)
		for i := 0; i < len(firsts) && err == nil; i++ {
			if i%hashed.FetchedRows == 0 {
				table.Fetch(firsts[i:])
			}
			place, row := cutNumber(rows[edges[i]:edges[i+1]])
			err = out.withMatches(place, row, table, table.Matches(firsts, i), matched)
		}
		return err
	})
	for n := int32(1); int(n) <= table.Len() && err == nil; n++ {
		if !matched[n] {
			err = out.alone(cutNumber(table.Row(n)))
		}
	}
	return cmp.Or(err, part.pairs.Finish())
}

func (part *partition) free() {
	part.left.Free()
	part.right.Free()
}

func cutNumber(value []byte) (number uint64, rest []byte) {
	number, at := binary.Uvarint(value)
	return number, value[at:]
}

// storedPair is a pair as a spilled join has it.
type storedPair struct {
	flags byte
	// matches is the number of right rows that the left one has.
	matches     int64
	left, right []byte
}

const (
	hasLeft = 1 << iota
	hasRight
	firstOfLeft
	firstOfRight
)

// pairWriter makes records of pairs, with their places as keys.
type pairWriter struct {
	add          func(key, value []byte) error
	place, value []byte
}

func (w *pairWriter) withMatches(place uint64, row []byte, table *hashed.Rows, matches []int32, matched []bool) error {
	if matches[0] == 0 {
		return w.alone(place, row)
	}
	p := storedPair{flags: hasLeft | hasRight | firstOfLeft, matches: int64(len(matches)), left: row}
	if !matched[matches[0]] {
		p.flags |= firstOfRight
	}
	for _, n := range matches {
		_, p.right = cutNumber(table.Row(n))
		if err := w.pair(place, p); err != nil {
			return err
		}
		p.flags, matched[n] = p.flags&^firstOfLeft, true
	}
	return nil
}

func (w *pairWriter) alone(place uint64, row []byte) error {
	if place >= firstRightPlace {
		return w.pair(place, storedPair{flags: hasRight | firstOfRight, right: row})
	}
	return w.pair(place, storedPair{flags: hasLeft | firstOfLeft, left: row})
}

func (w *pairWriter) pair(place uint64, p storedPair) error {
	w.place = binary.BigEndian.AppendUint64(w.place[:0], place)
	w.value = binary.AppendUvarint(append(w.value[:0], p.flags), uint64(p.matches))
	w.value = binary.AppendUvarint(w.value, uint64(len(p.left)))
	w.value = append(append(w.value, p.left...), p.right...)
	return w.add(w.place, w.value)
}

func decodePair(value []byte) storedPair {
	matches, rest := cutNumber(value[1:])
	size, rows := cutNumber(rest)
	return storedPair{flags: value[0], matches: int64(matches), left: rows[:size], right: rows[size:]}
}
