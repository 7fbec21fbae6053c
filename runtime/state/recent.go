package state

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
)

// row is what a state keeps of one: its value of by, and a digest of its key.
type row struct {
	stamp int64
	key   [keyBytes]byte
}

const (
	keyBytes = 16
	rowBytes = 8 + keyBytes
)

func newRow(stamp int64, key []byte) row {
	sum := sha256.Sum256(key)
	return row{stamp, [keyBytes]byte(sum[:])}
}

// lastsUntil returns the highest floor at which the row is still read.
func (r row) lastsUntil() int64 {
	if r.stamp == NoStamp {
		return math.MaxInt64
	}
	return r.stamp
}

func compareRows(a, b row) int {
	if a.stamp != b.stamp {
		return cmp.Compare(a.stamp, b.stamp)
	}
	return bytes.Compare(a.key[:], b.key[:])
}

// AppendKey adds the text of a field to a key.
func AppendKey(key []byte, text string, null bool) []byte {
	if null {
		return append(key, 0)
	}
	return append(binary.AppendUvarint(key, uint64(len(text))+1), text...)
}

// pack returns nil for no rows.
func pack(rows []row) (data []byte) {
	data = slices.Grow(data, len(rows)*rowBytes)
	for _, r := range rows {
		data = append(binary.BigEndian.AppendUint64(data, uint64(r.stamp)), r.key[:]...)
	}
	return data
}

func unpack(data []byte) []row {
	rows := make([]row, len(data)/rowBytes)
	for i := range rows {
		packed := data[i*rowBytes:]
		rows[i] = row{int64(binary.BigEndian.Uint64(packed)), [keyBytes]byte(packed[8:])}
	}
	return rows
}

// mostRecent is the most rows that a step remembers. Tests lower it.
var mostRecent = 5_000_000

// recent gathers the rows at and after a floor that rises while they come.
type recent struct {
	rows []row
	// trimAt is the length at which those under the floor are next dropped.
	trimAt int
	// lost is the greatest [row.lastsUntil] of those that were dropped for lack of room, or NoStamp.
	lost int64
}

func (r *recent) add(added row, floor int64) {
	if len(r.rows) >= r.trimAt {
		r.trim(floor)
	}
	r.rows = append(r.rows, added)
}

// trim may drop rows above the floor, in the hope that the floor will pass them.
func (r *recent) trim(floor int64) {
	r.rows = slices.DeleteFunc(r.rows, func(kept row) bool { return kept.lastsUntil() < floor })
	if surplus := len(r.rows) - mostRecent; surplus > 0 {
		slices.SortFunc(r.rows, func(a, b row) int { return cmp.Compare(a.lastsUntil(), b.lastsUntil()) })
		r.lost = max(r.lost, r.rows[surplus-1].lastsUntil())
		r.rows = slices.Delete(r.rows, 0, surplus)
	}
	const leastGrowth = 4096
	r.trimAt = len(r.rows) + max(len(r.rows)/2, leastGrowth)
}
