package workbook

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// member is one file of the archive: some frames, and the XML around them.
type member struct {
	before, after []byte
	frames        []*frame
	space         *spill.Space
}

// write puts the rows of a file into its outline.
func (b *book) write(f *file) error {
	parts, err := b.outline(f)
	if err != nil {
		return err
	}
	members := map[string]*member{}
	for name, content := range parts {
		members[name] = &member{after: content.Bytes()}
	}
	for i, w := range b.writers {
		m := members[fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1)]
		if m.before, m.after, err = w.around(m.after); err != nil {
			return err
		}
		if s := f.sheets[w]; s != nil {
			m.frames, m.space = s.frames, w.space
		}
	}

	out := bufio.NewWriterSize(f, 64<<10)
	archive := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := b.writeMember(archive, name, members[name]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return out.Flush()
}

func (b *book) writeMember(archive *zip.Writer, name string, m *member) error {
	p := packers.Get().(*packer)
	defer packers.Put(p)
	var pieces []stored
	add := func(packed []byte) { pieces = append(pieces, stored{data: bytes.Clone(packed), size: len(packed)}) }
	if m.before != nil {
		add(p.deflate(m.before, false))
	}
	whole := digestOf(m.before)
	for _, f := range m.frames {
		pieces, whole = append(pieces, f.packed), whole.then(f.digest)
	}
	add(p.deflate(m.after, true))

	to, err := archive.CreateRaw(headerOf(name, whole.then(digestOf(m.after)), pieces))
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		if err := b.run.Context.Err(); err != nil {
			return err
		}
		packed, err := piece.load(m.space, &p.loaded)
		if err == nil {
			_, err = to.Write(packed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func headerOf(name string, plain digest, pieces []stored) *zip.FileHeader {
	const (
		firstDayOf1980        = 1<<5 | 1
		needsDeflate, needs64 = 20, 45
		sizesFollow           = 1 << 3
	)
	h := &zip.FileHeader{
		Name: name, Method: zip.Deflate, CRC32: plain.crc, UncompressedSize64: plain.length,
		CreatorVersion: needsDeflate, ReaderVersion: needsDeflate,
		ModifiedDate: firstDayOf1980, // CreateRaw does not look at Modified
	}
	for _, piece := range pieces {
		h.CompressedSize64 += uint64(piece.size)
	}
	if max(h.CompressedSize64, h.UncompressedSize64) >= math.MaxUint32 {
		h.CreatorVersion, h.ReaderVersion, h.Flags = needs64, needs64, sizesFollow
	}
	return h
}
