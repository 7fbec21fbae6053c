package inflate

import (
	"bytes"
	"slices"
)

type stage uint8

const (
	betweenBlocks stage = iota
	inStored
	inCoded
	ended
)

// block is what the header of the current block says.
type block struct {
	stage stage
	last  bool
	// left counts the bytes of a stored block that are still to come.
	left int
	// Fixed says that the codes, and the tables made of them, are those that the format defines.
	fixed                    bool
	lengthCode, distanceCode code
	// partial holds the steps for each lesser number of bits, n of them from 1<<n on.
	partial [1 << stepBits]step
}

const (
	endOfBlock      = 256
	lengthSymbols   = 286
	distanceSymbols = 30
)

// decode makes some progress, or says why it cannot.
func (d *decoder) decode() error {
	switch d.stage {
	case betweenBlocks:
		return d.readHeader()
	case inStored:
		return d.copyStored()
	default:
		d.takeSteps()
		return d.takeSymbol()
	}
}

func (d *decoder) endBlock() {
	if d.stage = betweenBlocks; d.last {
		d.stage = ended
	}
}

// verdict judges what has been read up to a bit, which may be past the end of the input.
func (d *decoder) verdict(at int, valid bool) error {
	switch {
	case at > 8*d.size:
		return errNeedsInput
	case !valid:
		return ErrCorrupt
	}
	d.at = at
	return nil
}

// readHeader takes all of one, or nothing.
func (d *decoder) readHeader() error {
	const stored, fixed, dynamic = 0, 1, 2
	first := d.peek(d.at)
	at, next, valid := d.at+3, inCoded, true
	switch first >> 1 & 3 {
	case stored:
		at = (at + 7) &^ 7
		sizes := d.peek(at)
		at, next, valid = at+32, inStored, uint16(sizes) == ^uint16(sizes>>16)
		d.left = int(uint16(sizes))
	case fixed:
		if !d.fixed {
			d.fixed = d.setCodes(fixedLengths, fixedDistances)
		}
	case dynamic:
		d.fixed = false
		at, valid = d.readCodes(at)
	default:
		valid = false
	}
	err := d.verdict(at, valid)
	if err == nil {
		d.stage, d.last = next, first&1 != 0
	}
	return err
}

var (
	fixedLengths = slices.Concat(bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112),
		bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8))
	fixedDistances = bytes.Repeat([]byte{5}, 32)
)

// readCodes returns the bit after the codes of a dynamic block.
func (d *decoder) readCodes(at int) (_ int, valid bool) {
	take := func(bits int) int {
		at += bits
		return int(d.peek(at-bits) & (1<<bits - 1))
	}
	lengths, distances, described := take(5)+257, take(5)+1, take(4)+4
	var sizes [lengthSymbols + distanceSymbols]uint8
	for _, symbol := range []uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:described] {
		sizes[symbol] = uint8(take(3))
	}
	var sizeCode code
	if lengths > lengthSymbols || distances > distanceSymbols || !sizeCode.set(sizes[:19]) {
		return at, false
	}
	for i, total := 0, lengths+distances; i < total; {
		symbol, bits := sizeCode.decode(d.peek(at))
		at += bits
		size, count := uint8(0), 1
		switch {
		case symbol < 16:
			size = uint8(symbol)
		case symbol == 16 && i > 0:
			size, count = sizes[i-1], 3+take(2)
		case symbol == 17:
			count = 3 + take(3)
		case symbol == 18:
			count = 11 + take(7)
		default:
			return at, false
		}
		if i+count > total {
			return at, false
		}
		for range count {
			sizes[i] = size
			i++
		}
	}
	return at, d.setCodes(sizes[:lengths], sizes[lengths:][:distances])
}

func (d *decoder) setCodes(lengths, distances []uint8) (valid bool) {
	if !d.lengthCode.set(lengths) || !d.distanceCode.set(distances) {
		return false
	}
	d.tabulateSteps()
	d.tabulateDistances()
	return true
}

func (d *decoder) copyStored() error {
	from := d.input[d.at>>3 : d.size]
	if len(from) == 0 && d.left > 0 {
		return errNeedsInput
	}
	n := copy(d.output[d.written:outputEnd], from[:min(len(from), d.left)])
	d.at, d.written, d.left = d.at+8*n, d.written+n, d.left-n
	if d.left == 0 {
		d.endBlock()
	}
	return nil
}

// takeSymbol takes one literal, match or end of a block, of whatever kind, and checks everything.
func (d *decoder) takeSymbol() error {
	if d.written >= outputEnd {
		return nil
	}
	symbol, used := d.lengthCode.decode(d.peek(d.at))
	at := d.at + used
	if symbol <= endOfBlock || symbol >= lengthSymbols {
		err := d.verdict(at, symbol <= endOfBlock)
		switch {
		case err != nil:
		case symbol == endOfBlock:
			d.endBlock()
		default:
			d.output[d.written] = byte(symbol)
			d.written++
		}
		return err
	}

	take := func(base, bits int) int {
		at += bits
		return base + int(d.peek(at-bits)&(1<<bits-1))
	}
	length := take(lengthOf(symbol))
	symbol, used = d.distanceCode.decode(d.peek(at))
	if at += used; symbol >= distanceSymbols {
		return d.verdict(at, false)
	}
	from := d.written - take(distanceOf(symbol))
	err := d.verdict(at, from >= d.oldest)
	if err == nil {
		d.written = d.repeat(from, d.written, length)
	}
	return err
}

// repeat copies a match, which may overlap its source, and returns where it ends.
func (d *decoder) repeat(from, to, length int) (end int) {
	for end = to + length; to < end; {
		to += copy(d.output[to:end], d.output[from:to])
	}
	return end
}

// lengthOf returns the least length that a symbol stands for, and the number of bits that follow it.
func lengthOf(symbol int) (base, extra int) {
	switch n := symbol - endOfBlock - 1; {
	case n < 8:
		return 3 + n, 0
	case symbol == lengthSymbols-1:
		return 258, 0
	default:
		return 3 + (4+n&3)<<(n/4-1), n/4 - 1
	}
}

// distanceOf is lengthOf for a distance.
func distanceOf(symbol int) (base, extra int) {
	if symbol < 4 {
		return 1 + symbol, 0
	}
	return 1 + (2+symbol&1)<<(symbol/2-1), symbol/2 - 1
}
