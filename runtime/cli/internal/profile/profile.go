// Package profile reads the CPU profiles that runtime/pprof writes. The reader of github.com/google/pprof would add
// 160 kB (2.6%) to the binary of examples/sales, and 0.4 ms to its start of 3 ms.
package profile

import (
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

// Sample is the CPU time that was spent under one call stack.
type Sample struct {
	// Stack starts at the innermost call, and includes those that were inlined.
	Stack []Frame
	Time  time.Duration
}

// Frame is a place in the program.
type Frame struct {
	Function, File string
	Line           int
}

// The field numbers of pprof's profile.proto.
const (
	profileSample, profileLocation, profileFunction, profileString = 2, 4, 5, 6

	sampleLocations, sampleValues          = 1, 2
	locationID, locationLine               = 1, 4
	lineFunction, lineNumber               = 1, 2
	functionID, functionName, functionFile = 1, 2, 4
)

// Read decodes a compressed profile.
func Read(r io.Reader) ([]Sample, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

func decode(data []byte) ([]Sample, error) {
	var d decoder
	profile := d.message(data)
	strings := profile.bytes(profileString)
	text := func(index uint64) string {
		if index >= uint64(len(strings)) {
			d.broken = true
			return ""
		}
		return string(strings[index])
	}

	functions := map[uint64]Frame{}
	for _, f := range d.messages(profile, profileFunction) {
		functions[f.number(functionID)] = Frame{
			Function: text(f.number(functionName)), File: text(f.number(functionFile)),
		}
	}
	locations := map[uint64][]Frame{}
	for _, location := range d.messages(profile, profileLocation) {
		id := location.number(locationID)
		for _, line := range d.messages(location, locationLine) {
			frame := functions[line.number(lineFunction)]
			frame.Line = int(line.number(lineNumber))
			locations[id] = append(locations[id], frame)
		}
	}
	var samples []Sample
	for _, s := range d.messages(profile, profileSample) {
		var sample Sample
		for _, id := range d.numbers(s, sampleLocations) {
			sample.Stack = append(sample.Stack, locations[id]...)
		}
		if values := d.numbers(s, sampleValues); len(values) == 2 { // a count, then nanoseconds
			sample.Time = time.Duration(values[1])
		}
		samples = append(samples, sample)
	}
	if d.broken {
		return nil, errors.New("the profile is malformed")
	}
	return samples, nil
}

// The two wire types that a profile uses.
const (
	wireVarint = 0
	wireBytes  = 2
)

// field holds either a number or bytes.
type field struct {
	id     uint64
	number uint64
	bytes  []byte
}

type message []field

// decoder reads protocol buffers. Malformed data sets broken, and reads as less than there is.
type decoder struct{ broken bool }

func (d *decoder) varint(data []byte) (n uint64, rest []byte) {
	n, size := binary.Uvarint(data)
	if size <= 0 {
		d.broken = true
		return 0, nil
	}
	return n, data[size:]
}

func (d *decoder) message(data []byte) (m message) {
	for len(data) > 0 {
		var key, n uint64
		key, data = d.varint(data)
		n, data = d.varint(data)
		switch wire := key & 7; {
		case wire == wireVarint:
			m = append(m, field{id: key >> 3, number: n})
		case wire == wireBytes && n <= uint64(len(data)):
			m, data = append(m, field{id: key >> 3, bytes: data[:n]}), data[n:]
		default:
			d.broken = true
			return m
		}
	}
	return m
}

func (d *decoder) messages(m message, id uint64) (all []message) {
	for _, data := range m.bytes(id) {
		all = append(all, d.message(data))
	}
	return all
}

// numbers reads a repeated field, packed or not.
func (d *decoder) numbers(m message, id uint64) (all []uint64) {
	for _, f := range m {
		if f.id != id {
			continue
		}
		if f.bytes == nil {
			all = append(all, f.number)
		}
		for packed := f.bytes; len(packed) > 0; {
			var n uint64
			n, packed = d.varint(packed)
			all = append(all, n)
		}
	}
	return all
}

func (m message) number(id uint64) uint64 {
	for _, f := range m {
		if f.id == id {
			return f.number
		}
	}
	return 0
}

func (m message) bytes(id uint64) (all [][]byte) {
	for _, f := range m {
		if f.id == id {
			all = append(all, f.bytes)
		}
	}
	return all
}
