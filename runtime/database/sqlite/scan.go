package sqlite

import (
	"errors"
	"io"
	"slices"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Most queries only list a table, and stepping through those takes several times as long as decoding the table's pages.
// SQLite still hands over each page, so its locks, its log and its transaction all apply. And whatever is out of the
// ordinary is left to the statement, which waits at its first row.

// scan is a result whose rows come from pages, for as long as they can.
type scan struct {
	*result
	// tree is nil once the statement has taken over.
	tree *tree
	// given counts the rows that have come from it, and pages the pages.
	given, pages int64
}

// fromPages returns the result as a scan, if it can be one.
func (r *result) fromPages() driver.Result {
	if !r.waiting {
		return r
	}
	program, _ := driver.Collect(r.query(r.ctx, "EXPLAIN "+r.sql, nil)) // if it fails, the statement can do without
	root, sources := listedBy(program)
	if sources == nil {
		return r
	}
	var err error
	if r.pager, err = r.compile("SELECT data FROM sqlite_dbpage WHERE pgno = ?"); err != nil {
		return r
	}
	s := &scan{result: r}
	s.tree = newTree(s.readPage, root, sources)
	return s
}

// listedBy returns the root page of a table and the source of each column, if a program does nothing but list those.
// Each of its rows holds an address, an operation, and that operation's four operands.
func listedBy(program [][]string) (root uint32, sources []source) {
	var operations []string
	for _, row := range program {
		operations = append(operations, row[1])
	}
	const start = 3
	end := slices.Index(operations, "ResultRow")
	if end < start || !slices.Equal(operations[:start], []string{"Init", "OpenRead", "Rewind"}) ||
		!slices.Equal(operations[end+1:], []string{"Next", "Halt", "Transaction", "Goto"}) {
		return 0, nil
	}
	operand := func(row []string, n int) int { return int(driver.Number(row[1+n])) }
	const mainDatabase = 0
	if operand(program[1], 3) != mainDatabase {
		return 0, nil
	}
	registers := map[int]*source{}
	for _, row := range program[start:end] {
		switch {
		case row[1] == "Column":
			registers[operand(row, 3)] = &source{field: operand(row, 2)}
		case row[1] == "Rowid":
			registers[operand(row, 2)] = &source{field: rowID}
		case row[1] == "RealAffinity" && registers[operand(row, 1)] != nil:
			registers[operand(row, 1)].real = true
		default:
			return 0, nil
		}
	}
	for i := range operand(program[end], 2) {
		register := registers[operand(program[end], 1)+i]
		if register == nil {
			return 0, nil
		}
		sources = append(sources, *register)
	}
	return uint32(operand(program[1], 2)), sources
}

// readPage appends a page of the file, or nothing if that fails.
func (s *scan) readPage(dst []byte, number uint32) []byte {
	if s.handle == 0 || s.ctx.Err() != nil {
		return dst
	}
	// No page is read twice, so filling the cache would only cost memory, and time.
	const keptPages = 64
	if s.pages++; s.pages%keptPages == 0 {
		lib.Xsqlite3_db_release_memory(s.tls, s.db)
	}
	page := s.pager.handle
	defer lib.Xsqlite3_reset(s.tls, page)
	lib.Xsqlite3_bind_int64(s.tls, page, 1, int64(number))
	if lib.Xsqlite3_step(s.tls, page) != lib.SQLITE_ROW {
		return dst
	}
	start := lib.Xsqlite3_column_blob(s.tls, page, 0)
	return append(dst, libc.GoBytes(start, int(lib.Xsqlite3_column_bytes(s.tls, page, 0)))...)
}

func (s *scan) Next(cells *driver.Cells) error {
	if s.tree == nil {
		return s.result.Next(cells)
	}
	err := s.tree.next(cells)
	if err == nil {
		s.given++
		return nil
	}
	s.tree = nil
	if errors.Is(err, io.EOF) {
		s.close()
		return err
	}
	for range s.given {
		if err := s.take(); errors.Is(err, io.EOF) {
			return errDamaged
		} else if err != nil {
			return err
		}
	}
	return s.result.Next(cells)
}

var errDamaged = report.Errorf("the file is damaged; check it with PRAGMA integrity_check")
