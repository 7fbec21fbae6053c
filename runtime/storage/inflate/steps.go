package inflate

import "encoding/binary"

const (
	// wideCopy is how many bytes every step copies, whatever the length of its match.
	wideCopy = 32
	// mostStepBits is what a step and its distance take at most.
	mostStepBits = stepBits + 5 + distanceBits + 13
)

// takePortableSteps decodes until the input or the output nearly ends, or it meets what is left to takeSymbol.
func (d *decoder) takePortableSteps() {
	at, written, lastStart := d.at, d.written, 8*d.size-mostStepBits
	for next := d.peek(at); at <= lastStart && written < outputEnd; {
		s, input := d.steps[next%(1<<stepBits)], d.peek(at)
		rest := input >> (s & 63)
		far := d.distances[byte(s>>kindAt)][rest%(1<<distanceBits)]
		length := int(byte(s>>lengthAt)) + int(input&(1<<(s&63)-1)>>(s>>wordBitsAt&63))
		back := int(far>>16) + int(rest&(1<<(far&63)-1)>>(far>>8&63))
		to := written + int(byte(s>>countAt))
		if to-back < d.oldest || back == 0 {
			break
		}
		binary.LittleEndian.PutUint32(d.output[written:], uint32(s>>literalsAt))
		if length <= min(back, wideCopy) {
			from, into := (*[wideCopy]byte)(d.output[to-back:]), (*[wideCopy]byte)(d.output[to:])
			first, second := [16]byte(from[:]), [16]byte(from[16:])
			*(*[16]byte)(into[:]), *(*[16]byte)(into[16:]) = first, second
		} else {
			d.repeat(to-back, to, length)
		}
		at, written, next = at+int(byte(s))+int(byte(far)), to+length, rest>>(far&63)
	}
	d.at, d.written = at, written
}
