package database

import (
	"cmp"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// A reject sink must outlive a rollback, so its rows wait in a spool, and then get a transaction of their own.
// Only a run that commits a state puts them in its own.

// checkAhead checks the tables that exist already, so that little is left to go wrong at the end.
func (w *Writer) checkAhead(session driver.Session) error {
	for _, key := range w.router.known() {
		table, err := session.Describe(w.run.Context, w.router.nameOf(key))
		if err != nil {
			return err
		}
		if table == nil && w.options.Create {
			continue
		}
		if _, err := w.findKnown(session, key); err != nil {
			return err
		}
	}
	return nil
}

// setAside adds the block's rows to the spool.
func (e *Encoder) setAside() error {
	b := &e.rows
	var records record.Encoder
	rows := 0
	for i, f := range b.faults {
		if f != nil {
			continue
		}
		rows++
		for _, v := range b.values[i*b.width : (i+1)*b.width] {
			records.Int(int64(v.Scale)<<8|int64(v.Kind), false)
			records.Wide(v.Number, false)
			records.String(v.Text, false)
		}
	}
	e.block.Enter(&b.turn)
	defer e.block.Leave(&b.turn)
	return b.spool.Push(rows, records.Bytes())
}

func (b *blockRows) decode(rows int, data []byte) {
	var records record.Decoder
	records.Reset(data)
	b.values = b.values[:0]
	for range rows * b.width {
		tag, _ := records.Int()
		number, _ := records.Wide()
		text, _ := records.String()
		b.values = append(b.values, driver.Value{
			Kind: driver.Kind(tag), Scale: uint8(tag >> 8), Number: number, Text: text,
		})
	}
}

func (w *Writer) writeRejects() error {
	if w.joined {
		return nil
	}
	ctx := w.run.Context
	for _, c := range w.peers() { // a failed run may have left one open, which would keep a file from being written
		c.closeSnapshot()
	}
	session, err := w.begin(ctx, w.step, true)
	if err != nil {
		return err
	}
	defer session.Close()
	lost, err := w.sendRejects(session)
	if err == nil {
		err = w.advanceSequences(session)
	}
	if err != nil {
		return err
	}
	if err := session.Exec(ctx, "COMMIT"); err != nil {
		return report.Errorf("connection %s failed to commit the rejects: %w", report.Safe(w.name), err)
	}
	w.announce()
	return w.judgeLost(lost)
}

// joinRejects fails the run for a reject that the table does not take, so that its row is read again.
func (w *Writer) joinRejects(session driver.Session) error {
	w.joined = true
	lost, err := w.sendRejects(session)
	if err != nil {
		return err
	}
	return w.judgeLost(lost)
}

// lostRejects is those that the table has refused.
type lostRejects struct {
	first *fault
	count int64
}

func (w *Writer) judgeLost(lost lostRejects) error {
	if lost.count > 0 && w.options.Refused != spec.RefusedIgnored {
		return report.Errorf("%s could not be stored; the first: %s",
			report.Safe(report.Plural(lost.count, "reject")), lost.first)
	}
	w.warnOfIgnored()
	return nil
}

// sendRejects empties the spool into the table.
func (w *Writer) sendRejects(session driver.Session) (lost lostRejects, err error) {
	clear(w.targets)
	if err := w.openTables(session); err != nil {
		return lost, err
	}
	b := blockRows{Writer: w}
	var data []byte
	for {
		var rows int
		if rows, data, err = w.spool.Pop(data); err != nil || rows == 0 {
			return lost, err
		}
		b.decode(rows, data)
		b.start()
		if _, err := b.prepare(session); err != nil {
			return lost, err
		}
		if err := b.send(w.run.Context, session, 0, rows); err != nil {
			return lost, err
		}
		if err := b.dropEmptyTables(session); err != nil {
			return lost, err
		}
		b.tally()
		for _, f := range b.faults {
			if f != nil && !f.quiet {
				lost = lostRejects{cmp.Or(lost.first, f), lost.count + 1}
			}
		}
	}
}

// escapeBytes writes as \xNN what a text column cannot hold, which may be the very reason for a reject.
func escapeBytes(text string) string {
	return strings.ReplaceAll(value.EscapeInvalid(text), "\x00", `\x00`)
}
