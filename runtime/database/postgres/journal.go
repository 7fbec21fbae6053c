package postgres

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Each savepoint under which rows are written is a subtransaction. Past 64 of them in one transaction, every other
// session of the server pays for each row that it looks at. So while batches pass, many share one savepoint, and are
// kept in a journal, to be sent again if the session must go back to a place among them.
//
// A journal grows to a third of all that has passed since the latest failure. The savepoints then grow with the
// logarithm of the load, and a failure costs at most that third again.
const (
	beforeJournal = "SAVEPOINT sluice_stretch"
	// A session starts as if this many bytes had passed.
	firstPassed = 24 << 20
	// Under the least length, each batch has its own savepoint.
	leastJournal, mostJournal = 1 << 20, 256 << 20
	// memoryBytes is how much of a journal stays out of the temporary file.
	memoryBytes = 2 << 20
)

const noMark = -1

// journal is the batches that have passed since a savepoint.
type journal struct {
	open    bool
	batches []sentBatch
	// mark is the number of batches before the block's savepoint, which the server has not been told of; or noMark.
	mark int
	// passed counts the bytes that have passed since the latest failure.
	passed int64

	// The rows lie in the file, and then in tail. Without room for a file, journals stay short.
	file   *spill.Space
	filed  int64
	tail   []byte
	noRoom bool
}

type sentBatch struct {
	loader *loader
	size   int
	taken  int64
}

func newJournal() journal { return journal{mark: noMark, passed: firstPassed} }

func (j *journal) limit() int64 {
	if j.noRoom {
		return min(j.passed/3, memoryBytes)
	}
	return min(j.passed/3, mostJournal)
}

func (j *journal) forget() {
	if j.filed > 0 {
		j.file.Rewind()
	}
	j.open, j.batches, j.mark, j.filed, j.tail = false, j.batches[:0], noMark, 0, j.tail[:0]
}

// inJournal reports whether the next batch can do without a savepoint of its own.
func (s *session) inJournal() bool {
	j := &s.journal
	if j.open && j.mark == noMark && j.filed+int64(len(j.tail)) >= j.limit() {
		s.later("RELEASE " + beforeJournal)
		j.forget()
	}
	if !j.open && j.limit() >= leastJournal {
		s.later(beforeJournal)
		j.open = true
	}
	return j.open
}

func (s *session) Mark(context.Context) error {
	if s.inJournal() {
		s.journal.mark = len(s.journal.batches)
	} else {
		s.later(driver.BeforeBlock)
	}
	return nil
}

func (s *session) Unmark(ctx context.Context) error {
	if s.journal.mark == noMark {
		return s.ExecLater(ctx, "RELEASE "+driver.BeforeBlock)
	}
	s.journal.mark = noMark
	return nil
}

// keep notes a batch that has passed.
func (j *journal) keep(l *loader, rows []driver.Row, taken int64) {
	size := 0
	for i := range rows {
		size += len(rows[i].Encoded)
		if j.open {
			j.tail = append(j.tail, rows[i].Encoded...)
		}
	}
	j.passed += int64(size)
	if j.open {
		j.batches = append(j.batches, sentBatch{l, size, taken})
	}
}

// fileTail empties the journal's memory, if that is full, while the server works. It returns what waits for that.
func (s *session) fileTail() (wait func()) {
	j := &s.journal
	if len(j.tail) < memoryBytes || j.noRoom {
		return func() {}
	}
	if j.file == nil {
		j.file = s.settings.Scratch()
	}
	written := make(chan error, 1)
	go func() {
		_, err := j.file.Write(j.tail)
		written <- err
	}()
	return func() {
		j.noRoom = <-written != nil
		if !j.noRoom {
			j.filed, j.tail = j.filed+int64(len(j.tail)), j.tail[:0]
		}
	}
}

// endJournal comes before any statement but a batch. It leaves the server with the savepoints that the caller has set.
func (s *session) endJournal(ctx context.Context) error {
	j := &s.journal
	if !j.open {
		return nil
	}
	if j.mark != noMark && j.mark < len(j.batches) {
		return s.rewind(ctx)
	}
	s.later("RELEASE " + beforeJournal)
	if j.mark != noMark {
		s.later(driver.BeforeBlock)
	}
	j.forget()
	return nil
}

// rewind ends the journal by going back to its start, and sending its batches again.
func (s *session) rewind(ctx context.Context) error {
	j := &s.journal
	defer j.forget()
	s.later("ROLLBACK TO " + beforeJournal + "; RELEASE " + beforeJournal)
	var offset int64
	for i, batch := range j.batches {
		if i == j.mark {
			s.later(driver.BeforeBlock)
		}
		data, err := j.read(offset, batch.size)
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
	if j.mark == len(j.batches) {
		s.later(driver.BeforeBlock)
	}
	return nil
}

func (j *journal) read(offset int64, size int) ([]byte, error) {
	if offset >= j.filed {
		return j.tail[offset-j.filed:][:size], nil
	}
	data := make([]byte, size)
	return data, j.file.Read(data, offset)
}
