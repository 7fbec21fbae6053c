package pages

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// snappyWindow is how much of the output stays in memory. The usual encoders look back no further.
const snappyWindow = 64 << 10

var errBadSnappy = errors.New("it is not Snappy")

// decodeSnappy decodes one block as a stream, which the library cannot. It reads a far copy back from the output.
func decodeSnappy(out *limitedScratch, in *bufio.Reader) error {
	stated, err := binary.ReadUvarint(in)
	if err != nil || stated != uint64(out.most-out.size) {
		return errWrongSize
	}
	start := out.size
	// window holds the end of the output. Its first flushed bytes are in the file too.
	window, flushed := make([]byte, 0, 8*snappyWindow), 0
	for left := int64(stated); left > 0; {
		length, offset, err := readSnappyTag(in)
		if err != nil || length > left || offset > int64(stated)-left {
			return errBadSnappy
		}
		for left -= length; length > 0; {
			if cap(window)-len(window) < snappyWindow {
				if _, err := out.Write(window[flushed:]); err != nil {
					return err
				}
				start += int64(len(window) - snappyWindow)
				window, flushed = append(window[:0], window[len(window)-snappyWindow:]...), snappyWindow
			}
			at, n := len(window), int(min(length, snappyWindow))
			window = window[:at+n]
			switch {
			case offset == 0:
				_, err = io.ReadFull(in, window[at:])
			case offset > int64(at): // a copy is of at most 64 bytes, so all of them are in the file
				_, out.err = out.ReadAt(window[at:], start+int64(at)-offset)
				err = out.err
			default:
				for from, to := at-int(offset), at; to < len(window); { // it may overlap what it makes
					to += copy(window[to:], window[from:to])
				}
			}
			if err != nil {
				return err
			}
			length -= int64(n)
		}
	}
	if _, err := in.Peek(1); err == nil {
		return errBadSnappy
	}
	_, err = out.Write(window[flushed:])
	return err
}

// readSnappyTag returns the length of the next element and, for a copy, how far back it starts.
func readSnappyTag(in *bufio.Reader) (length, offset int64, err error) {
	tag, err := in.ReadByte()
	if err != nil {
		return 0, 0, err
	}
	length = int64(tag >> 2)
	switch tag & 3 {
	case 0:
		if length >= 60 {
			length, err = readLittleEndian(in, int(length)-59)
		}
		return length + 1, 0, err
	case 1:
		offset, err = readLittleEndian(in, 1)
		length, offset = length&7+4, offset|int64(tag>>5)<<8
	default: // an offset of two or four bytes
		offset, err = readLittleEndian(in, 2<<(tag&1))
		length++
	}
	if offset == 0 {
		return 0, 0, errBadSnappy
	}
	return length, offset, err
}

func readLittleEndian(in *bufio.Reader, size int) (v int64, err error) {
	for i := range size {
		b, err := in.ReadByte()
		if err != nil {
			return 0, err
		}
		v |= int64(b) << (8 * i)
	}
	return v, nil
}
