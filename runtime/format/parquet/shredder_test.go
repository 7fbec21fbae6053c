package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
)

// This file writes nested files in layouts that today's writers no longer use, and cuts their pages anywhere.

// model is a type. The members of a map are its key and its value.
type model struct {
	name     string
	kind     pages.Kind
	optional bool
	members  []*model
	column   *shredded
}

// datum is a value of a model, and nil a null. The parts of a map are its keys and values in turn.
type datum struct {
	text  string
	parts []*datum
}

type entry struct {
	repetition, definition int
	text                   string
}

// shredded is a column.
type shredded struct {
	isInt        bool
	lists, depth int
	entries      []entry
}

type shredder struct {
	*rand.Rand
	root     *model
	elements []format.SchemaElement
	columns  []*shredded
	// spoil, if set, may change the entries of a column in a row group.
	spoil func([]entry) []entry
}

func newShredder(seed uint64) *shredder {
	s := &shredder{Rand: rand.New(rand.NewPCG(seed, 7))}
	s.root = s.drawModel(pages.Struct, 4)
	s.root.optional = false
	s.declare(s.root, "schema", format.Required, 0, 0)
	return s
}

func (s *shredder) drawModel(kind pages.Kind, room int) *model {
	m := &model{kind: kind, optional: s.IntN(2) == 0}
	member := func() *model {
		kinds := []pages.Kind{pages.Leaf, pages.Leaf, pages.List, pages.List, pages.Struct, pages.Struct, pages.Map}
		return s.drawModel(kinds[s.IntN(len(kinds))*min(room, 1)], room-1)
	}
	switch kind {
	case pages.Leaf:
		m.column = &shredded{isInt: s.IntN(2) == 0}
	case pages.List:
		m.members = []*model{member()}
	case pages.Map:
		m.members = []*model{{column: &shredded{isInt: s.IntN(2) == 0}}, member()}
	default:
		for i := range 1 + s.IntN(3) {
			m.members = append(m.members, member())
			m.members[i].name = string(rune('a' + i))
		}
	}
	return m
}

func (s *shredder) group(name string, how format.FieldRepetitionType, children int, as ...deprecated.ConvertedType) {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(how), NumChildren: thrift.New(int32(children))}
	if len(as) > 0 {
		e.ConvertedType = thrift.New(as[0])
	}
	s.elements = append(s.elements, e)
}

// declareMember is declare for a model that chooses its own repetition.
func (s *shredder) declareMember(m *model, name string, lists, depth int, mayRepeat bool) {
	switch {
	case m.optional:
		s.declare(m, name, format.Optional, lists, depth+1)
	case mayRepeat && m.kind == pages.List && m.members[0].isPlain() && s.IntN(2) == 0:
		s.declare(m.members[0], name, format.Repeated, lists+1, depth+1)
	default:
		s.declare(m, name, format.Required, lists, depth)
	}
}

func (m *model) isPlain() bool {
	return !m.optional && (m.kind == pages.Leaf || m.kind == pages.Struct)
}

func (s *shredder) declare(m *model, name string, how format.FieldRepetitionType, lists, depth int) {
	switch m.kind {
	case pages.Leaf:
		e := format.SchemaElement{Name: name, RepetitionType: thrift.New(how), Type: thrift.New(format.Int64)}
		if !m.column.isInt {
			e.Type.V, e.ConvertedType = format.ByteArray, thrift.New(deprecated.UTF8)
		}
		m.column.lists, m.column.depth = lists, depth
		s.elements, s.columns = append(s.elements, e), append(s.columns, m.column)
	case pages.Struct:
		s.group(name, how, len(m.members))
		for _, member := range m.members {
			s.declareMember(member, member.name, lists, depth, true)
		}
	case pages.Map:
		s.group(name, how, 1, []deprecated.ConvertedType{deprecated.Map, deprecated.MapKeyValue}[s.IntN(2)])
		s.group("map", format.Repeated, 2, []deprecated.ConvertedType{deprecated.MapKeyValue}[:s.IntN(2)]...)
		s.declareMember(m.members[0], "key", lists+1, depth+1, false)
		s.declareMember(m.members[1], "value", lists+1, depth+1, true)
	default:
		s.group(name, how, 1, deprecated.List)
		element, names := m.members[0], []string{"array", name + "_tuple", "element"}
		if element.optional || s.IntN(3) == 0 {
			s.group("bag", format.Repeated, 1)
			s.declareMember(element, "item", lists+1, depth+1, false)
			return
		}
		if element.kind == pages.Struct && len(element.members) == 1 {
			names = names[:2] // under any other it would be a wrapper
		}
		s.declare(element, names[s.IntN(len(names))], format.Repeated, lists+1, depth+1)
	}
}

func (s *shredder) draw(m *model) *datum {
	if m.optional && s.IntN(5) == 0 {
		return nil
	}
	d := &datum{}
	switch m.kind {
	case pages.Leaf:
		if d.text = strconv.Itoa(s.IntN(50)); !m.column.isInt {
			d.text = []string{"", "é", `"\`, "a\nb"}[s.IntN(4)] + d.text
		}
	case pages.Struct:
		for _, member := range m.members {
			d.parts = append(d.parts, s.draw(member))
		}
	default:
		for i := range []int{0, 1, 2, 3, 6}[s.IntN(5)] {
			if m.kind == pages.Map {
				d.parts = append(d.parts, &datum{text: strconv.Itoa(i)})
			}
			d.parts = append(d.parts, s.draw(m.members[len(m.members)-1]))
		}
	}
	return d
}

func (m *model) shred(d *datum, repetition, definition, lists int) {
	if d != nil && m.optional {
		definition++
	}
	switch {
	case m.kind == pages.Leaf && d != nil:
		m.column.entries = append(m.column.entries, entry{repetition, definition, d.text})
	case m.kind == pages.Leaf:
		m.column.entries = append(m.column.entries, entry{repetition, definition, ""})
	case d == nil || d.parts == nil:
		for _, member := range m.members {
			member.shred(nil, repetition, definition, lists)
		}
	case m.kind == pages.Struct:
		for i, member := range m.members {
			member.shred(d.parts[i], repetition, definition, lists)
		}
	default:
		for i, part := range d.parts {
			if i == len(m.members) {
				repetition = lists + 1
			}
			m.members[i%len(m.members)].shred(part, repetition, definition+1, lists+1)
		}
	}
}

func (m *model) json(d *datum) string {
	switch {
	case d == nil:
		return "null"
	case m.kind == pages.Leaf && m.column.isInt:
		return d.text
	case m.kind == pages.Leaf:
		return strconv.Quote(d.text)
	}
	var parts []string
	for i, part := range d.parts {
		switch member := m.members[i%len(m.members)]; {
		case m.kind == pages.List:
			parts = append(parts, member.json(part))
		case m.kind == pages.Struct:
			parts = append(parts, fmt.Sprintf("%q:%s", member.name, member.json(part)))
		case i%2 == 1:
			parts = append(parts, fmt.Sprintf("%q:%s", d.parts[i-1].text, member.json(part)))
		}
	}
	if m.kind == pages.List {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func appendThrift[T any](dst []byte, structure *T) []byte {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), structure)
	if err != nil {
		panic(err)
	}
	return append(dst, encoded...)
}

// file returns a file of some records.
func (s *shredder) file(records []*datum) []byte {
	file, meta := []byte(pages.Magic), format.FileMetaData{Schema: s.elements, NumRows: int64(len(records))}
	for some := range slices.Chunk(records, 1+s.IntN(2*len(records)+1)) {
		for _, record := range some {
			s.root.shred(record, 0, 0, 0)
		}
		group := format.RowGroup{NumRows: int64(len(some))}
		for _, c := range s.columns {
			if s.spoil != nil {
				c.entries = s.spoil(c.entries)
			}
			chunk := format.ColumnMetaData{Type: format.ByteArray, NumValues: int64(len(c.entries))}
			if chunk.DataPageOffset = int64(len(file)); c.isInt {
				chunk.Type = format.Int64
			}
			if s.IntN(4) == 0 {
				chunk.Codec = format.Lz4
			}
			file = s.appendChunk(file, c, chunk.Codec != format.Uncompressed)
			group.Columns, c.entries = append(group.Columns, format.ColumnChunk{MetaData: chunk}), nil
		}
		meta.RowGroups = append(meta.RowGroups, group)
	}
	footer := appendThrift(nil, &meta)
	return append(binary.LittleEndian.AppendUint32(append(file, footer...), uint32(len(footer))), pages.Magic...)
}

func (c *shredded) appendPlain(dst []byte, text string) []byte {
	if v, _ := strconv.Atoi(text); c.isInt {
		return binary.LittleEndian.AppendUint64(dst, uint64(v))
	}
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

func (s *shredder) appendChunk(file []byte, c *shredded, compress bool) []byte {
	appendPage := func(h format.PageHeader, levels, data []byte) {
		if h.UncompressedPageSize = int32(len(levels) + len(data)); compress {
			data = s.hadoopLz4(data)
		}
		h.CompressedPageSize = int32(len(levels) + len(data))
		file = append(append(appendThrift(file, &h), levels...), data...)
	}
	var dictionary []string
	if s.IntN(2) == 0 {
		var data []byte
		for _, e := range c.entries {
			if !slices.Contains(dictionary, e.text) {
				dictionary, data = append(dictionary, e.text), c.appendPlain(data, e.text)
			}
		}
		h := thrift.New(format.DictionaryPageHeader{NumValues: int32(len(dictionary))})
		appendPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: h}, nil, data)
	}
	for some := range slices.Chunk(c.entries, 1+s.IntN(1<<s.IntN(12))) {
		var repetitions, definitions, codes []int
		var data []byte
		for _, e := range some {
			repetitions, definitions = append(repetitions, e.repetition), append(definitions, e.definition)
			if e.definition == c.depth {
				data, codes = c.appendPlain(data, e.text), append(codes, slices.Index(dictionary, e.text))
			}
		}
		encoding, count := format.Plain, int32(len(some))
		if dictionary != nil && s.IntN(4) > 0 {
			encoding, data = format.RLEDictionary, append([]byte{8}, s.runs(codes, 255)...)
		}
		levels := [][]byte{s.runs(repetitions, c.lists), s.runs(definitions, c.depth)}
		if s.IntN(2) == 0 {
			appendPage(format.PageHeader{Type: format.DataPageV2, DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{
				NumValues: count, Encoding: encoding,
				RepetitionLevelsByteLength: int32(len(levels[0])), DefinitionLevelsByteLength: int32(len(levels[1])),
			})}, slices.Concat(levels...), data)
			continue
		}
		for _, runs := range slices.Backward(levels) {
			if runs != nil {
				data = slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(runs))), runs, data)
			}
		}
		appendPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: count, Encoding: encoding, RepetitionLevelEncoding: format.RLE, DefinitionLevelEncoding: format.RLE,
		})}, nil, data)
	}
	return file
}

// runs mixes packed runs with runs of one.
func (s *shredder) runs(values []int, highest int) (data []byte) {
	for width := bits.Len(uint(highest)); len(values) > 0 && width > 0; {
		groups := s.IntN(12)
		if groups == 0 {
			data, values = append(data, 1<<1, byte(values[0])), values[1:]
			continue
		}
		packed, count := make([]byte, groups*width), min(8*groups, len(values))
		for at := range count * width {
			packed[at/8] |= byte(values[at/width]>>(at%width)&1) << (at % 8)
		}
		data, values = append(append(data, byte(groups<<1|1)), packed...), values[count:]
	}
	return data
}

var compressor lz4.Compressor

// hadoopLz4 gives frames of blocks, or one bare block.
func (s *shredder) hadoopLz4(data []byte) (framed []byte) {
	pack := func(plain []byte) []byte {
		packed := make([]byte, lz4.CompressBlockBound(len(plain)))
		size, _ := compressor.CompressBlock(plain, packed)
		return packed[:size]
	}
	if s.IntN(4) == 0 {
		return pack(data)
	}
	for frame := range slices.Chunk(data, 100+s.IntN(2000)) {
		framed = binary.BigEndian.AppendUint32(framed, uint32(len(frame)))
		for block := range slices.Chunk(frame, 100+s.IntN(2000)) {
			packed := pack(block)
			framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(packed))), packed...)
		}
	}
	return framed
}
