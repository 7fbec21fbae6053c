//go:build unix

package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// fingerprint stands for the content of a file.
type fingerprint struct {
	size int64
	sum  [sha256.Size / 8]uint64
}

func (f *fingerprint) add(hash []byte) {
	for i := range f.sum {
		f.sum[i] += binary.LittleEndian.Uint64(hash[8*i:])
	}
}

// digest fingerprints a file's bytes or, if unordered, its first line and the multiset of the others, which is to
// compare them sorted. It holds no file in memory, since Linux counts this process's peak in that of its children.
func digest(path string, unordered bool) (f fingerprint, err error) {
	file, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer file.Close()
	if !unordered {
		hash := sha256.New()
		f.size, err = io.Copy(hash, file)
		f.add(hash.Sum(nil))
		return f, err
	}
	for lines := bufio.NewReaderSize(file, 1<<16); ; {
		line, err := lines.ReadSlice('\n')
		hash := sha256.Sum256(line)
		if f.add(hash[:]); f.size == 0 {
			f.add(hash[:]) // the header counts twice, and so cannot trade places with a row
		}
		if f.size += int64(len(line)); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return f, err
		}
	}
}
