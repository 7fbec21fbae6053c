package sqlite

import (
	"encoding/binary"
	"math"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// bind gives the parameters, from the first on, the values that [appendValue] has encoded. Those stay in a buffer,
// which must not change while the statement runs.
func (p prepared) bind(in *buffer, rows []driver.Row) error {
	size := encodedSize(rows)
	if err := in.reserve(p.tls, size); err != nil {
		return err
	}
	data := in.bytes[:0]
	for i := range rows {
		data = append(data, rows[i].Encoded...)
	}
	if p.inPlace {
		p.store(data, in.start)
		return nil
	}
	for at, n := 0, int32(1); at < size; n++ {
		kind, number, next := valueAt(data, at)
		if code := p.bindOne(n, kind, number, in.start+uintptr(at+valueHeader)); code != lib.SQLITE_OK {
			return p.failed(code)
		}
		at = next
	}
	return nil
}

func encodedSize(rows []driver.Row) (size int) {
	for i := range rows {
		size += len(rows[i].Encoded)
	}
	return size
}

// valueAt reads the header of an encoded value, and returns where the next one starts.
func valueAt(data []byte, at int) (kind driver.Kind, number uint64, next int) {
	kind, number, next = driver.Kind(data[at]), binary.LittleEndian.Uint64(data[at+1:]), at+valueHeader
	if kind == driver.String || kind == driver.Bytes {
		next += int(number)
	}
	return kind, number, next
}

func (p prepared) bindOne(n int32, kind driver.Kind, number uint64, text uintptr) (code int32) {
	const unowned = 0 // SQLITE_STATIC
	switch kind {
	case driver.Int:
		return lib.Xsqlite3_bind_int64(p.tls, p.handle, n, int64(number))
	case driver.Float:
		return lib.Xsqlite3_bind_double(p.tls, p.handle, n, math.Float64frombits(number))
	case driver.String:
		return lib.Xsqlite3_bind_text64(p.tls, p.handle, n, text, number, unowned, lib.SQLITE_UTF8)
	case driver.Bytes:
		return lib.Xsqlite3_bind_blob64(p.tls, p.handle, n, text, number, unowned)
	}
	return lib.Xsqlite3_bind_null(p.tls, p.handle, n)
}

var storedFlags = [...]uint16{
	driver.Null: lib.MEM_Null, driver.Int: lib.MEM_Int, driver.Float: lib.MEM_Real,
	driver.String: lib.MEM_Str | lib.MEM_Static, driver.Bytes: lib.MEM_Blob | lib.MEM_Static,
}

// store leaves the parameters as bindOne would, whose calls take a quarter of the time of an INSERT. It is right if the
// database is in UTF-8, the statement's plan does not depend on the values, and nothing else has bound them: then no
// parameter owns memory. No float is NaN, and running the statement checks the sizes.
func (p prepared) store(data []byte, start uintptr) {
	statement := &structsAt[lib.TVdbe](p.handle, 1)[0]
	parameters := structsAt[lib.TMem](statement.FaVar, int(statement.FnVar))
	for at, n := 0, 0; at < len(data); n++ {
		kind, number, next := valueAt(data, at)
		v := &parameters[n]
		*(*uint64)(unsafe.Pointer(&v.Fu)) = number
		v.Fz, v.Fn = start+uintptr(at+valueHeader), int32(next-at-valueHeader)
		v.Fflags, v.Fenc = storedFlags[kind], lib.SQLITE_UTF8
		at = next
	}
}

// structsAt returns an array in libc's memory.
func structsAt[T any](address uintptr, count int) []T {
	bytes := libc.GoBytes(address, count*int(unsafe.Sizeof(*new(T))))
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), count)
}
