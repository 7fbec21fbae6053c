package join

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// pile keeps right rows that are many, and have had to come before the left, until there is a sieve for them.
//
// A record holds a batch: its rows back to back, as the key, and then a list. That has the length of each row, whether
// its key is a word, and the key. A word is given as the step from the one before.
type pile struct {
	*runs.Spool
	list, key []byte
}

func (p *pile) add(keys *Keys, rows []byte, edges []int) error {
	if keys.Len() == 0 {
		return nil
	}
	list := p.list[:0]
	var last uint64
	for i := range keys.Len() {
		length := uint64(edges[i+1] - edges[i])
		word, isWord := keys.Word(i)
		switch step := word - last; {
		case isWord && length|step < 0x40:
			list, last = append(list, byte(length<<1|1), byte(step<<1)), word
		case isWord:
			list, last = binary.AppendVarint(binary.AppendUvarint(list, length<<1|1), int64(step)), word
		default:
			p.key = appendKey(p.key[:0], keys, i)
			list = append(binary.AppendUvarint(binary.AppendUvarint(list, length<<1), uint64(len(p.key))), p.key...)
		}
	}
	p.list = list
	return p.Add(rows, list)
}

// drain hands over the rows that pass a sieve, which may be nil, and counts the others.
func (p *pile) drain(scheme *hashed.Scheme, s *sieve, take taker) (lost int64, err error) {
	defer p.Free()
	keys, kept, edges := scheme.NewKeys(), []byte{}, []int{0}
	err = p.Each(func(rows, list []byte) error {
		keys.Reset()
		kept, edges = kept[:0], edges[:1]
		var word int64
		for len(list) > 0 {
			var head, number uint64
			if head, number = uint64(list[0]), uint64(list[1]); head|number < 0x80 {
				list = list[2:]
			} else {
				head, list = cutNumber(list)
				number, list = cutNumber(list)
			}
			row := rows[:head>>1]
			rows = rows[head>>1:]
			if head&1 == 0 {
				addKey(&keys, list[:number])
				list = list[number:]
			} else if word += int64(number>>1) ^ -int64(number&1); s != nil && s.set != nil && !s.set.Has(word, false) {
				lost++
				continue
			} else {
				keys.Int(word, false)
			}
			if s != nil && !s.keys.KeepLast(&keys) {
				lost++
				continue
			}
			kept = append(kept, row...)
			edges = append(edges, len(kept))
		}
		return take(&keys, kept, edges)
	})
	return lost, err
}
