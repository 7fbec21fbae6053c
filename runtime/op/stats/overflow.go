package stats

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// item is one thing that is known of a group, on its way through a sort or to another process.
type item struct {
	// list says which of the other fields counts. It is 0 for a tally, and then come the arguments in order.
	list     int
	tally    tally
	ranked   value.Int128
	distinct []byte
}

func rankedList(argument int) int { return 1 + argument }

func (s *Stats) distinctList(argument int) int { return 1 + len(s.options.Ranked) + argument }

func (s *Stats) encode(e *record.Encoder, it *item) []byte {
	e.Reset()
	e.Int(int64(it.list), false)
	switch {
	case it.list == 0:
		e.Int(it.tally.rows, false)
		e.Int(it.tally.values, false)
		e.Int(it.tally.first(), false)
	case it.list < s.distinctList(0):
		e.Wide(it.ranked, false)
	default:
		e.String(value.View(it.distinct), false)
	}
	return e.Bytes()
}

func (s *Stats) decode(data []byte) (it item) {
	var d record.Decoder
	d.Reset(data[:len(data):len(data)])
	list, _ := d.Int()
	switch it.list = int(list); {
	case it.list == 0:
		it.tally.rows, _ = d.Int()
		it.tally.values, _ = d.Int()
		first, _ := d.Int()
		it.tally.lead = leadOf(first)
	case it.list < s.distinctList(0):
		it.ranked, _ = d.Wide()
	default:
		text, _ := d.String()
		it.distinct = data[len(data)-len(text):]
	}
	return it
}

// eachInMemory visits all that the tables and the piles hold.
func (s *Stats) eachInMemory(visit func(hashed.Key, item) error) (err error) {
	add := func(n number, it item) {
		if table, id := s.group(n); err == nil {
			err = visit(table.Key(id), it)
		}
	}
	for n := range number(s.numbers()) {
		if table, id := s.group(n); id < len(table.Entries) {
			add(n, item{tally: table.Entries[id].Value})
		}
	}
	for argument := range s.options.Ranked {
		for pile := range number(1) << s.pileBits {
			chunks, _ := s.chunks(argument, int(pile))
			for _, c := range chunks {
				for i, word := range c.words {
					add(c.tag(i)<<s.pileBits|pile, item{list: rankedList(argument), ranked: value.Widen(word)})
				}
			}
		}
	}
	in := set{seeds: &s.seeds}
	var distinct []byte
	for argument := range s.options.Distinct {
		for pile := range s.distinctPiles() {
			s.eachDistinct(argument, pile, &in, func(e entry) {
				distinct = e.appendValue(distinct[:0])
				add(e.group(), item{list: s.distinctList(argument), distinct: distinct})
			})
		}
	}
	return err
}

// overflowed holds items that are to be sorted: by group, by list and by value.
type overflowed struct {
	stats   *Stats
	records runs.Records
	key     []byte
	order   record.KeyEncoder
	value   record.Encoder
}

func (o *overflowed) add(group hashed.Key, it item) {
	o.order.Reset()
	o.order.Int(int64(it.list), false, record.Ascending)
	if it.list < o.stats.distinctList(0) {
		o.order.Wide(it.ranked, false, record.Ascending)
	} else {
		o.order.String(value.View(it.distinct), false, record.Ascending)
	}
	o.key = append(group.Append(o.key[:0]), o.order.Bytes()...)
	o.records.Add(o.key, o.stats.encode(&o.value, &it))
}

func (o *overflowed) flush() error {
	defer o.records.Reset()
	return o.stats.overflow.AddAll(&o.records)
}

// sortAll completes the groups one at a time, from their items in order.
func (s *Stats) sortAll() error {
	o := overflowed{stats: s}
	err := s.eachInMemory(func(group hashed.Key, it item) error {
		if o.add(group, it); o.records.Size() < flushBytes {
			return nil
		}
		return o.flush()
	})
	if err != nil {
		return err
	}
	s.space.Close()
	if err := o.flush(); err != nil {
		return err
	}
	sorted, err := s.overflow.Finish()
	if err != nil {
		return err
	}
	m := &merger{stats: s, result: result{stats: s}, space: spill.New(s.run, s.run.Pool.Limit()/4)}
	defer m.space.Close()
	if err := sorted.Each(m.take); err != nil {
		return err
	}
	if err := m.endGroup(); err != nil {
		return err
	}
	return m.result.flush()
}

// merger holds the group that is being completed from sorted items.
type merger struct {
	stats *Stats
	// group is the key as it starts the key of an item; empty before the first.
	group []byte
	tally tally
	// list is the one that is being read, and count the number of its values so far.
	list  int
	count int64
	// last is the key of the last distinct value.
	last []byte

	// The ranks are known only with the count, so the values wait: first in words, and then in a spool.
	words []value.Int128
	space *spill.Space
	spool *runs.Spool
	bytes []byte

	picks  picks
	result result
}

// mostWaiting is the number of values that go to the spool at once.
const mostWaiting = 1024

func (m *merger) take(key, data []byte) error {
	if len(m.group) == 0 || !bytes.HasPrefix(key, m.group) {
		if err := m.endGroup(); err != nil {
			return err
		}
		_, rest := hashed.CutKey(key)
		m.group, m.tally, m.list = append(m.group[:0], key[:len(key)-len(rest)]...), tally{}, 0
	}
	it := m.stats.decode(data)
	if err := m.moveTo(it.list); err != nil {
		return err
	}
	switch {
	case it.list == 0:
		m.tally.add(it.tally)
	case it.list < m.stats.distinctList(0):
		m.words, m.count = append(m.words, it.ranked), m.count+1
		if len(m.words) == mostWaiting {
			return m.push()
		}
	case !bytes.Equal(key, m.last):
		m.last, m.count = append(m.last[:0], key...), m.count+1
	}
	return nil
}

// moveTo adds the lists before one to the result.
func (m *merger) moveTo(list int) error {
	for ; m.list < list; m.list, m.count = m.list+1, 0 {
		switch {
		case m.list == 0:
			key, _ := hashed.CutKey(m.group)
			m.result.start(key, m.tally)
		case m.list < m.stats.distinctList(0):
			if err := m.pick(m.list - rankedList(0)); err != nil {
				return err
			}
		default:
			m.result.addDistinct(m.count)
		}
	}
	return nil
}

func (m *merger) endGroup() error {
	if len(m.group) == 0 {
		return nil
	}
	if err := m.moveTo(m.stats.distinctList(m.stats.options.Distinct)); err != nil {
		return err
	}
	return m.result.end()
}

const wideBytes = 16

func (m *merger) push() error {
	if m.spool == nil {
		m.spool = runs.NewSpool(m.space)
	}
	m.bytes = m.bytes[:0]
	for _, v := range m.words {
		m.bytes = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(m.bytes, v.Lo), uint64(v.Hi))
	}
	m.words = m.words[:0]
	return m.spool.Push(mostWaiting, m.bytes)
}

// pick adds the percentiles of the values that wait, and forgets those.
func (m *merger) pick(argument int) (err error) {
	p := &m.picks
	p.plan(m.stats.options.Ranked[argument].Percentiles, m.count)
	spooled, popped := m.count-int64(len(m.words)), int64(0)
	for _, index := range p.indexes {
		if index >= spooled {
			p.values = append(p.values, m.words[index-spooled])
			continue
		}
		for ; popped <= index; popped += mostWaiting {
			if _, m.bytes, err = m.spool.Pop(m.bytes); err != nil {
				return err
			}
		}
		v := m.bytes[index%mostWaiting*wideBytes:]
		low, high := binary.LittleEndian.Uint64(v), binary.LittleEndian.Uint64(v[8:])
		p.values = append(p.values, value.Int128{Lo: low, Hi: int64(high)})
	}
	if m.spool != nil {
		m.space.Close() // which leaves it empty, for the next
	}
	m.words, m.spool = m.words[:0], nil
	m.result.addRanked(p)
	return nil
}
