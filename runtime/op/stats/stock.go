package stats

import "github.com/sluice-etl/sluice/runtime/internal/spill"

// stock is the values that one worker has kept. Few piles are written at once, and each is later worked on within the
// cache, however many groups there are.
type stock struct {
	// There are piles for each argument.
	ranked   [][]pile
	distinct [][]distinctPile
	pileBits int
	// tagging is set once there are more groups than piles, and full once there has been no room.
	tagging, full bool

	words spill.Slab[int64]
	tags  spill.Slab[uint32]
	// mostWords bounds a chunk.
	mostWords int
	// set and compacting are the memory in which a pile is rid of repeats.
	set        set
	compacting []chunk
}

// pile is a list of chunks, of which the last is open.
type pile struct {
	chunk
	closed      []chunk
	closedWords int
}

type chunk struct {
	words []int64
	// tags has the rest of the number of each ranked word's group. It is nil if that is 0 for all.
	tags []uint32
}

const (
	firstChunkWords = 32
	mostChunkWords  = 2048
	mostSlabItems   = 512 << 10
	// lineWords lengthens each chunk by a cache line, so that the ends of the piles do not vie for the same lines.
	lineWords = 8
)

func (s *Stats) newStock() stock {
	k := stock{pileBits: s.pileBits, set: set{seeds: &s.seeds}}
	for range s.options.Ranked {
		k.ranked = append(k.ranked, make([]pile, 1<<s.pileBits))
	}
	for range s.options.Distinct {
		k.distinct = append(k.distinct, make([]distinctPile, s.distinctPiles()))
	}
	// The slabs and the chunks that are still open should waste little of the pool.
	share := int(min(s.run.Pool.Limit()/int64(128*s.run.Threads), 1<<30))
	k.mostWords = min(max(share>>s.pileBits/(len(k.ranked)+len(k.distinct)), firstChunkWords), mostChunkWords)
	k.words = spill.NewSlab[int64](s.space, min(share, mostSlabItems))
	k.tags = spill.NewSlab[uint32](s.space, min(share, mostSlabItems))
	return k
}

// startTagging closes the chunks that have no tags.
func (k *stock) startTagging() {
	if k.tagging {
		return
	}
	k.tagging = true
	for _, piles := range k.ranked {
		for i := range piles {
			piles[i].open(chunk{})
		}
	}
}

// add keeps the ranked words of some groups, and appends to missed the index of each that has no room.
func (k *stock) add(argument int, groups []number, words []int64, missed []int) []int {
	piles := k.ranked[argument]
	for i := 0; ; {
		if i += k.fill(piles, groups[i:], words[i:]); i == len(groups) {
			return missed
		}
		if n := groups[i]; n == unnumbered || !k.renew(&piles[int(n)&(len(piles)-1)], 1, k.tagging) {
			missed, i = append(missed, i), i+1
		}
	}
}

// fill keeps words until one has no open chunk, and counts them. It makes no call, so its loop stays in registers.
func (k *stock) fill(piles []pile, groups []number, words []int64) int {
	shift, tagging, words := k.pileBits&31, k.tagging, words[:len(groups)]
	for i, n := range groups {
		p := &piles[int(n)&(len(piles)-1)]
		at := len(p.words)
		if n == unnumbered || at >= cap(p.words) {
			return i
		}
		if tagging {
			p.tags[at] = n >> shift
		}
		p.words[:at+1][at] = words[i]
		p.words = p.words[:len(p.words)+1]
	}
	return len(groups)
}

// streamedPiles is the number of piles whose next lines the processor fetches by itself.
const streamedPiles = 16

// fetch loads the lines that the next words of a pile will take, and returns a sum that means nothing. No load waits
// for another, so the processor overlaps the cache misses, as it would not those of the stores.
func (p *pile) fetch(words int) (sum int64) {
	const mostLines = 8
	room := p.words[len(p.words):min(len(p.words)+min(words+lineWords, mostLines*lineWords), cap(p.words))]
	for i := 0; i < len(room); i += lineWords {
		sum += room[i]
	}
	return sum
}

// renew opens a chunk of at least so many words, and reports whether there was room.
func (k *stock) renew(p *pile, need int, tagged bool) bool {
	if k.full {
		return false
	}
	size := max(min(max(p.closedWords/2, firstChunkWords), k.mostWords)&^(lineWords-1)+lineWords, need)
	c := chunk{words: k.words.Take(size)}
	if tagged {
		c.tags = k.tags.Take(size)
	}
	if k.full = c.words == nil || tagged && c.tags == nil; k.full {
		return false
	}
	c.words = c.words[:0]
	p.open(c)
	return true
}

func (p *pile) open(c chunk) {
	if len(p.words) > 0 {
		p.closed, p.closedWords = append(p.closed, p.chunk), p.closedWords+len(p.words)
	}
	p.chunk = c
}

func (p *pile) appendChunks(chunks []chunk) []chunk {
	if chunks = append(chunks, p.closed...); len(p.words) > 0 {
		return append(chunks, p.chunk)
	}
	return chunks
}

// chunks returns one ranked pile of all the workers, with the number of its words.
func (s *Stats) chunks(argument, pile int) (chunks []chunk, words int) {
	for _, w := range s.writers {
		p := &w.stock.ranked[argument][pile]
		chunks, words = p.appendChunks(chunks), words+p.closedWords+len(p.words)
	}
	return chunks, words
}

func (c *chunk) tag(i int) uint32 {
	if c.tags == nil {
		return 0
	}
	return c.tags[i]
}
