package outputs

import (
	"sync"
	"sync/atomic"
)

// The bytes that are worth writing at once to one of many files.
const leastWrite, mostWrite = 4 << 10, 256 << 10

// backlog keeps the books of a sink with many files, whose rows wait in memory so that no descriptor stays open.
// Behind the turnstile they only get their place in a file. Workers write them afterwards, side by side.
type backlog struct {
	// Waiting is the memory that the files hold, and room the most that they may. A file is written at share bytes.
	waiting, room, share int
	// putOff is the memory of the writes that workers have yet to finish. It has as much room again.
	putOff atomic.Int64
	// written holds buffers whose bytes are in their files.
	written sync.Pool
}

func newBacklog(memory int64) backlog { return backlog{room: int(min(max(memory/16, 8<<20), 32<<20))} }

// divide leaves each buffer room to have grown past its share.
func (b *backlog) divide(files int) { b.share = min(max(b.room/2/files, leastWrite), mostWrite) }

// hold adds to the rows that wait for a file.
func (s *Sink) hold(d *document, data []byte) error {
	if len(d.waiting)+len(data) > s.share {
		if err := s.flush(d); err != nil {
			return err
		}
		if spare, _ := s.written.Get().(*[]byte); spare != nil && cap(*spare) <= 2*s.share {
			d.waiting = (*spare)[:0]
			s.waiting += cap(d.waiting)
		}
	}
	s.waiting -= cap(d.waiting)
	d.waiting = append(d.waiting, data...)
	s.waiting += cap(d.waiting)
	if s.waiting <= s.room {
		return nil
	}
	for _, d := range s.documents {
		if err := s.flush(d); err != nil {
			return err
		}
	}
	return nil
}

// flush takes away a file's buffer. Only so much is put off, since a slow disk would let every worker pile writes up,
// and an append passes a whole old file through here.
func (s *Sink) flush(d *document) error {
	data := d.waiting
	s.waiting, d.waiting = s.waiting-cap(data), nil
	if len(data) == 0 {
		return nil
	}
	if s.block == nil || s.putOff.Load() > int64(s.room) || !d.plain.onDisk() {
		defer s.written.Put(&data)
		return d.writeNow(data)
	}
	write := d.plain.writeLater(data)
	s.putOff.Add(int64(cap(data)))
	once := sync.OnceValue(func() error {
		defer s.written.Put(&data)
		defer s.putOff.Add(-int64(cap(data)))
		return write()
	})
	s.block.Later(once)
	if s.dataset != nil { // a part may end before that worker gets to it
		d.writes = append(d.writes, once)
	}
	return nil
}

func (d *document) writeNow(data []byte) (err error) {
	switch {
	case len(data) == 0:
	case d.plain.onDisk():
		err = d.plain.writeLater(data)()
	default:
		_, err = d.plain.Write(data)
	}
	return err
}
