package postgres

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Each savepoint under which rows are written is a subtransaction. Past 64 of them in one transaction, every other
// session of the server pays for each row that it looks at. So while batches pass, many share one savepoint, and are
// kept so that they can be sent again if the session must go back to a place among them.
//
// A stretch is a third as long as all that has passed since the latest failure. The savepoints then grow with the
// logarithm of the load, and a failure costs at most that third again.
const (
	beforeStretch = "SAVEPOINT sluice_stretch"
	// A session starts as if this many bytes had passed.
	firstTrust = 24 << 20
	// Under the least length, each batch has its own savepoint.
	leastStretch, mostStretch = 1 << 20, 256 << 20
	// memoryBytes is how much of a stretch stays out of the temporary file.
	memoryBytes = 2 << 20
)

const noMark = -1

// stretch is the batches that have passed since a savepoint.
type stretch struct {
	open    bool
	batches []sentBatch
	// mark is the number of batches before the block's savepoint, which the server has not been told of; or noMark.
	mark int
	// trust counts the bytes that have passed since the latest failure.
	trust int64

	// The rows lie in the file, and then in tail. Without room for a file, stretches stay short.
	file   driver.Scratch
	filed  int64
	tail   []byte
	noRoom bool
}

type sentBatch struct {
	loader *loader
	size   int
	taken  int64
}

func newStretch() stretch { return stretch{mark: noMark, trust: firstTrust} }

func (st *stretch) limit() int64 {
	if st.noRoom {
		return min(st.trust/3, memoryBytes)
	}
	return min(st.trust/3, mostStretch)
}

func (st *stretch) forget() {
	if st.filed > 0 {
		st.file.Rewind()
	}
	st.open, st.batches, st.mark, st.filed, st.tail = false, st.batches[:0], noMark, 0, st.tail[:0]
}

// inStretch reports whether the next batch can do without a savepoint of its own.
func (s *session) inStretch() bool {
	st := &s.stretch
	if st.open && st.mark == noMark && st.filed+int64(len(st.tail)) >= st.limit() {
		s.later("RELEASE " + beforeStretch)
		st.forget()
	}
	if !st.open && st.limit() >= leastStretch {
		s.later(beforeStretch)
		st.open = true
	}
	return st.open
}

func (s *session) Mark(context.Context) error {
	if s.inStretch() {
		s.stretch.mark = len(s.stretch.batches)
	} else {
		s.later(driver.BeforeBlock)
	}
	return nil
}

func (s *session) Unmark(ctx context.Context) error {
	if s.stretch.mark == noMark {
		return s.Soon(ctx, "RELEASE "+driver.BeforeBlock)
	}
	s.stretch.mark = noMark
	return nil
}

// keep notes a batch that has passed.
func (st *stretch) keep(l *loader, rows []driver.Row, taken int64) {
	size := 0
	for i := range rows {
		if size += len(rows[i].Encoded); st.open {
			st.tail = append(st.tail, rows[i].Encoded...)
		}
	}
	if st.trust += int64(size); st.open {
		st.batches = append(st.batches, sentBatch{l, size, taken})
	}
}

// fileTail empties the stretch's memory, if that is full, while the server works. It returns what waits for that.
func (s *session) fileTail() (wait func()) {
	st := &s.stretch
	if len(st.tail) < memoryBytes || st.noRoom {
		return func() {}
	}
	if st.file == nil {
		st.file = s.settings.Scratch()
	}
	written := make(chan error, 1)
	go func() {
		_, err := st.file.Write(st.tail)
		written <- err
	}()
	return func() {
		if st.noRoom = <-written != nil; !st.noRoom {
			st.filed, st.tail = st.filed+int64(len(st.tail)), st.tail[:0]
		}
	}
}

// endStretch comes before any statement but a batch. It leaves the server with the savepoints that the caller has set.
func (s *session) endStretch(ctx context.Context) error {
	st := &s.stretch
	if !st.open {
		return nil
	}
	if st.mark != noMark && st.mark < len(st.batches) {
		return s.rewind(ctx)
	}
	s.later("RELEASE " + beforeStretch)
	if st.mark != noMark {
		s.later(driver.BeforeBlock)
	}
	st.forget()
	return nil
}

// rewind ends the stretch by going back to its start, and sending its batches again.
func (s *session) rewind(ctx context.Context) error {
	st := &s.stretch
	defer st.forget()
	s.later("ROLLBACK TO " + beforeStretch + "; RELEASE " + beforeStretch)
	var offset int64
	for i, batch := range st.batches {
		if i == st.mark {
			s.later(driver.BeforeBlock)
		}
		data, err := st.read(offset, batch.size)
		if err != nil {
			return err
		}
		offset += int64(batch.size)
		taken, err := batch.loader.send(ctx, splitRows(data))
		if err == nil && batch.loader.load.Table.Triggers && taken != batch.taken {
			err = report.Errorf("its triggers dropped other rows")
		}
		if err != nil {
			return report.Errorf("rows that table %s had taken were refused when they were sent again: %w",
				batch.loader.load.Table.Name, explain(err))
		}
	}
	if st.mark == len(st.batches) {
		s.later(driver.BeforeBlock)
	}
	return nil
}

func (st *stretch) read(offset int64, size int) ([]byte, error) {
	if offset >= st.filed {
		return st.tail[offset-st.filed:][:size], nil
	}
	data := make([]byte, size)
	return data, st.file.Read(data, offset)
}
