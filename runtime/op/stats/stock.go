package stats

import "github.com/sluice-etl/sluice/runtime/internal/spill"

// stock is the values that one worker has kept to be ranked.
type stock struct {
	// piles has those of each argument.
	piles    [][]pile
	pileBits int
	words    spill.Slab[int64]
	tags     spill.Slab[uint32]
	// mostWords bounds a chunk.
	mostWords int
}

// pile holds the values of the groups whose numbers end alike. Few piles are written at once, and each is later
// arranged within the cache, however many groups there are.
type pile struct {
	chunk
	closed []chunk
}

type chunk struct {
	words []int64
	// tags has the rest of the number of each word's group. It is nil if that is 0 for all, as it is for few groups.
	tags []uint32
}

const (
	firstChunkWords = 32
	mostChunkWords  = 2048
	mostSlabItems   = 512 << 10
)

func (s *Stats) newStock() *stock {
	// The slabs and the chunks that are still open should waste little of the pool.
	share := int(min(s.run.Pool.Limit()/int64(128*s.run.Threads), 1<<30))
	k := &stock{pileBits: s.pileBits, piles: make([][]pile, len(s.options.Ranked))}
	k.mostWords = min(max(share>>s.pileBits/max(len(k.piles), 1), firstChunkWords), mostChunkWords)
	slabItems := min(max(share, k.mostWords), mostSlabItems)
	k.words, k.tags = spill.NewSlab[int64](s.space, slabItems), spill.NewSlab[uint32](s.space, slabItems)
	for i := range k.piles {
		k.piles[i] = make([]pile, 1<<s.pileBits)
	}
	return k
}

// add keeps the words of some groups, and appends to missed the index of each that has no room.
func (k *stock) add(argument int, groups []number, words []int64, missed []int) []int {
	piles, shift := k.piles[argument], k.pileBits&31
	mask, words := number(len(piles)-1), words[:len(groups)]
	for i, n := range groups {
		p, tag := &piles[n&mask], n>>shift
		if tag != 0 && (p.tags == nil || n == unnumbered) || len(p.words) == cap(p.words) {
			if n == unnumbered || !k.makeRoom(p, tag) {
				missed = append(missed, i)
				continue
			}
		}
		if p.tags != nil {
			p.tags[len(p.words)] = tag
		}
		p.words = append(p.words, words[i])
	}
	return missed
}

func (k *stock) makeRoom(p *pile, tag uint32) bool {
	tagged := tag != 0 || p.tags != nil
	if len(p.words) == cap(p.words) {
		words := k.words.Take(min(max(2*cap(p.words), firstChunkWords), k.mostWords))
		if words == nil {
			return false
		}
		if p.words != nil {
			p.closed = append(p.closed, p.chunk)
		}
		p.chunk = chunk{words: words[:0]}
	}
	if tagged && p.tags == nil {
		p.tags = k.tags.Take(cap(p.words))
	}
	return tag == 0 || p.tags != nil
}

// chunks returns one pile of every worker, with the number of its words.
func (s *Stats) chunks(argument, pile int) (chunks []chunk, words int) {
	for _, k := range s.stocks {
		if p := &k.piles[argument][pile]; len(p.words) > 0 {
			chunks = append(append(chunks, p.closed...), p.chunk)
		} else {
			chunks = append(chunks, p.closed...)
		}
	}
	for _, c := range chunks {
		words += len(c.words)
	}
	return chunks, words
}

func (c *chunk) tag(i int) uint32 {
	if c.tags == nil {
		return 0
	}
	return c.tags[i]
}
