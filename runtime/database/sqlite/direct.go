package sqlite

import (
	"fmt"
	"reflect"
	"strconv"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// The library's connection boxes and copies each value. So rows go through SQLite's own calls, on the same handle.
// Those must only be given memory of libc's, and never Go's.

// direct makes such calls, for one goroutine at a time.
type direct struct {
	tls *libc.TLS
	db  uintptr
	// bound holds the values of the latest statement that was bound.
	bound buffer
}

// newDirect takes the handle from a field that the library does not export. go.mod fixes its version.
func newDirect(c conn) *direct {
	return &direct{tls: libc.NewTLS(), db: uintptr(reflect.ValueOf(c).Elem().FieldByName("db").Uint())}
}

func (d *direct) close() {
	d.bound.free(d.tls)
	d.tls.Close()
}

// buffer is memory of libc's.
type buffer struct {
	start uintptr
	bytes []byte
}

// reserve makes room, and may lose what the buffer holds.
func (b *buffer) reserve(tls *libc.TLS, size int) error {
	if size <= len(b.bytes) {
		return nil
	}
	b.free(tls)
	size += size / 4
	if b.start = lib.Xsqlite3_malloc64(tls, uint64(size)); b.start == 0 {
		return failure{lib.SQLITE_TOOBIG, "string or blob too big"}
	}
	b.bytes = libc.GoBytes(b.start, size)
	return nil
}

func (b *buffer) free(tls *libc.TLS) {
	lib.Xsqlite3_free(tls, b.start)
	*b = buffer{}
}

// failure is an error of SQLite's, with its extended code.
type failure struct {
	code int32
	text string
}

func (f failure) Error() string { return f.text }

// failed words an error as the library does.
func (d *direct) failed(code int32) error {
	text := libc.GoString(lib.Xsqlite3_errstr(d.tls, code))
	if detail := libc.GoString(lib.Xsqlite3_errmsg(d.tls, d.db)); detail != text {
		text += ": " + detail
	}
	if text = fmt.Sprintf("%s (%d)", text, code); code == lib.SQLITE_BUSY {
		text += " (SQLITE_BUSY)"
	}
	return failure{code, text}
}

// prepared is a compiled statement.
type prepared struct {
	*direct
	handle uintptr
	// inPlace lets bind store values without a call for each.
	inPlace bool
}

func (d *direct) compile(sql string) (prepared, error) {
	const handleBytes = strconv.IntSize / 8
	var room buffer
	if err := room.reserve(d.tls, handleBytes+len(sql)); err != nil {
		return prepared{}, err
	}
	defer room.free(d.tls)
	copy(room.bytes[handleBytes:], sql)
	code := lib.Xsqlite3_prepare_v2(d.tls, d.db, room.start+handleBytes, int32(len(sql)), room.start, 0)
	if code != lib.SQLITE_OK {
		return prepared{}, d.failed(code)
	}
	return prepared{direct: d, handle: libc.AtomicLoadPUintptr(room.start)}, nil
}

// finalize may be called again, and on the zero value. Any error has been reported by the step that met it.
func (p *prepared) finalize() {
	if p.handle != 0 {
		lib.Xsqlite3_finalize(p.tls, p.handle)
		p.handle = 0
	}
}

// run runs a statement that gives no rows, with the values of some.
func (p prepared) run(rows []driver.Row) error {
	if err := p.bind(&p.bound, rows); err != nil {
		return err
	}
	_, err := p.step()
	lib.Xsqlite3_reset(p.tls, p.handle)
	return err
}

// step reports whether the statement has given a row.
func (p prepared) step() (bool, error) {
	code := lib.Xsqlite3_step(p.tls, p.handle)
	if code != lib.SQLITE_ROW && code != lib.SQLITE_DONE {
		return false, p.failed(code)
	}
	return code == lib.SQLITE_ROW, nil
}

// changes returns the number of rows that the latest statement itself has written.
func (d *direct) changes() int32 { return lib.Xsqlite3_changes(d.tls, d.db) }
