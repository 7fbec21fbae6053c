package inflate

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

var (
	errHeader   = errors.New("gzip: invalid header")
	errChecksum = errors.New("gzip: invalid checksum")
)

// member is one of the streams of a gzip file, which has any number of them end to end.
type member struct {
	begun          bool
	checksum, size uint32
}

func (m *member) add(text []byte) {
	m.checksum, m.size = crc32.Update(m.checksum, crc32.IEEETable, text), m.size+uint32(len(text))
}

// NewGzipReader reads a gzip file, which must have a member.
func NewGzipReader(from io.Reader) *Reader {
	r := newReader(from)
	r.member, r.d.stage = &member{}, ended
	return r
}

// nextMember checks the one that has ended, if any, and reads the header of the next.
func (r *Reader) nextMember() error {
	d, m := r.d, r.member
	d.at = (d.at + 7) &^ 7
	if m.begun {
		var trailer [8]byte
		if err := r.take(trailer[:]); err != nil {
			return err
		}
		if binary.LittleEndian.Uint64(trailer[:]) != uint64(m.checksum)|uint64(m.size)<<32 {
			return errChecksum
		}
		if d.at>>3 == d.size && r.readMore() != nil {
			return r.inputErr
		}
	}
	*m = member{}
	err := r.readHeader()
	*m = member{begun: true}
	d.stage, d.last, d.oldest = betweenBlocks, false, d.written
	return err
}

// take reads some whole bytes.
func (r *Reader) take(p []byte) error {
	for i := range p {
		if r.d.at>>3 == r.d.size {
			if err := r.readMore(); err != nil {
				return err
			}
		}
		p[i] = r.d.input[r.d.at>>3]
		r.d.at += 8
	}
	return nil
}

func (r *Reader) readHeader() (err error) {
	const hasChecksum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	// After an error, next gives zeros.
	next := func(size int) []byte {
		p := make([]byte, size)
		if err == nil {
			err = r.take(p)
		}
		r.member.add(p)
		return p
	}
	start := next(10)
	if err == nil && string(start[:3]) != "\x1F\x8B\x08" {
		return errHeader
	}
	flags := start[3]
	if flags&hasExtra != 0 {
		next(int(binary.LittleEndian.Uint16(next(2))))
	}
	for _, text := range []byte{hasName, hasComment} {
		for flags&text != 0 && next(1)[0] != 0 {
		}
	}
	if want := uint16(r.member.checksum); flags&hasChecksum != 0 && binary.LittleEndian.Uint16(next(2)) != want {
		return cmp.Or(err, errHeader)
	}
	return err
}
