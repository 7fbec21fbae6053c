// Package stats finds the percentiles and the distinct counts of each group, and gives the groups in order of first
// appearance.
//
// No result depends on the order of the rows, so workers do not wait for their turn. A shared table numbers the groups.
// Each worker piles up the values to be ranked by that number, and the ranks are found by selection at the end.
// Distinct values are piled up by hash, with their number, and each pile is rid of repeats on its own. Whatever has no
// room overflows to a sort, and then all the rest follows it there.
package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Stats is the [engine.Target] of one phase, and the [engine.Source] of a later one.
type Stats struct {
	options spec.Stats
	run     *engine.Run
	step    int
	scheme  *hashed.Scheme
	space   *spill.Space

	groups []segment
	// The values to be ranked lie in the pile that the lowest pileBits of their group's number give.
	pileBits int
	seeds    seeds
	writers  []*Writer
	overflow *runs.Sorter
	receiver *Writer

	// byPosition takes the results. The lock is for those who add to it.
	mu         sync.Mutex
	byPosition *runs.Sorter
	feed       runs.Feed
}

type segment struct {
	mu    sync.Mutex
	table hashed.Table[tally]
	_     [64]byte // keeps segments out of each other's cache lines
}

// number tells a group from the others. It is made of the index of its entry, and below that of its segment.
type number = uint32

const (
	unnumbered number = math.MaxUint32
	mostGroups        = 1 << 30
)

// group returns the table that would have a group, and the index of its entry there.
func (s *Stats) group(n number) (table *hashed.Table[tally], id int) {
	return &s.groups[int(n)&(len(s.groups)-1)].table, int(n) >> bits.TrailingZeros(uint(len(s.groups)))
}

// numbers returns a bound on the numbers of the groups.
func (s *Stats) numbers() (bound int) {
	for i := range s.groups {
		bound = max(bound, len(s.groups[i].table.Entries)*len(s.groups))
	}
	return bound
}

// tally counts some rows of a group, and their values that are to be ranked.
type tally struct {
	rows, values int64
	// lead is how far the first row lies before the last of all positions, so that it is 0 for no rows.
	lead int64
}

func (t *tally) add(other tally) {
	t.rows, t.values, t.lead = t.rows+other.rows, t.values+other.values, max(t.lead, other.lead)
}

func leadOf(position int64) int64 { return math.MaxInt64 - position }

func (t *tally) first() int64 { return math.MaxInt64 - t.lead }

const (
	mostPileBits = 10
	// pileRoom is the memory that justifies one more pile for a worker.
	pileRoom = 64 << 10
)

// New returns the stats of a step.
func New(run *engine.Run, step int, options spec.Stats) *Stats {
	s := &Stats{
		options: options, run: run, step: step, scheme: hashed.NewScheme(run), space: spill.New(run, run.Pool.Limit()),
		overflow: runs.NewSorter(run), byPosition: runs.NewSorter(run),
	}
	s.groups, s.seeds = make([]segment, s.scheme.Segments), seeds{rand.Uint64(), rand.Uint64()}
	for i := range s.groups {
		s.groups[i].table = hashed.NewTable[tally](s.scheme, s.space)
	}
	piles := run.Pool.Limit() / int64(pileRoom*run.Threads*(len(options.Ranked)+options.Distinct))
	s.pileBits = min(bits.Len64(uint64(piles)), mostPileBits)
	return s
}

// Open implements [engine.Target].
func (s *Stats) Open() error { return nil }

// Finish implements [engine.Target].
func (s *Stats) Finish() error {
	defer s.free()
	s.settle()
	if s.overflow.Empty() {
		if tasks, fit := s.tasks(); fit {
			return s.selectAll(tasks)
		}
	}
	return s.sortAll()
}

// free gives up all but the results.
func (s *Stats) free() {
	s.groups, s.writers, s.receiver = nil, nil, nil
	s.space.Close()
	s.overflow.Close()
}

// Start implements [engine.Source].
func (s *Stats) Start() error {
	if s.options.Always && s.byPosition.Empty() {
		r := result{stats: s}
		r.start(hashed.Key{}, tally{})
		for range s.options.Ranked {
			r.addRanked(nil)
		}
		for range s.options.Distinct {
			r.addDistinct(0)
		}
		if err := r.end(); err != nil {
			return err
		}
		if err := r.flush(); err != nil {
			return err
		}
	}
	sorted, err := s.byPosition.Finish()
	if err == nil {
		s.feed.Start(sorted)
	}
	return err
}

// Stop implements [engine.Source].
func (s *Stats) Stop() {
	s.feed = runs.Feed{}
	s.byPosition.Close()
}

// Reader gives a worker the groups of its block.
type Reader struct {
	// Row has the number of the group's rows; for each percentile, the values below and above it and the millionths
	// of a rank by which it lies past the first; and then the distinct counts.
	Row record.Decoder

	share  *runs.Share
	key    hashed.Key
	fields record.Decoder
}

// Attach returns a worker's handle for reading the groups.
func (s *Stats) Attach(b *engine.Block) *Reader { return &Reader{share: s.feed.Attach(b, s.step)} }

// Seek moves to one of the block's groups. The strings of its key last until the block is committed.
func (r *Reader) Seek(row int) {
	key, value := r.share.At(row)
	r.key, _ = hashed.CutKey(key[exchange.PositionBytes:])
	r.fields.Reset(r.key.Bytes)
	r.Row.Reset(value)
}

// StringKey returns the group's key, if it was given as a string.
func (r *Reader) StringKey() (v string, null bool) { return r.key.Text() }

// IntKey returns the group's key, if it was given as an int64.
func (r *Reader) IntKey() (v int64, null bool) { return r.key.Int() }

// Fields returns the decoder of the group's key, if it was given as several fields.
func (r *Reader) Fields() *record.Decoder { return &r.fields }
