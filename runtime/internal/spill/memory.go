package spill

import (
	"reflect"
	"slices"
	"unsafe"
)

// Large slices are mapped outside Go's heap. They then go back to the system the moment that they are freed, do
// not raise the collector's target, and can lie on huge pages.
//
// Invariant: only types without pointers are mapped, and nothing refers to a slice once it is freed or its space
// is closed.

const leastMapped = 64 << 10

// TryMake returns n zeroed elements, or false if there is no room for them.
func TryMake[T any](s *Space, n int) ([]T, bool) {
	if !s.Reserve(SizeOf[T](n)) {
		return nil, false
	}
	return allocate[T](s, n), true
}

// Make returns n zeroed elements that the part cannot do without.
func Make[T any](s *Space, n int) []T {
	s.Force(SizeOf[T](n))
	return allocate[T](s, n)
}

// Free gives back a slice from Make or TryMake, which must have kept its start and capacity. It may be nil.
func Free[T any](s *Space, slice []T) {
	s.Force(-SizeOf[T](cap(slice)))
	address := uintptr(unsafe.Pointer(unsafe.SliceData(slice)))
	s.mu.Lock()
	mapping := s.mappings[address]
	delete(s.mappings, address)
	s.mu.Unlock()
	if mapping != nil {
		unmap(mapping)
	}
}

// Enlarge raises the capacity of a slice from Make or TryMake to n without a copy, or reports that it cannot. The space
// must never have been recycled, or the new elements might not be zero.
func Enlarge[T any](s *Space, slice []T, n int) ([]T, bool) {
	more := SizeOf[T](n - cap(slice))
	if !s.Reserve(more) {
		return nil, false
	}
	if start := s.remap(uintptr(unsafe.Pointer(unsafe.SliceData(slice))), int(SizeOf[T](n))); start != nil {
		return unsafe.Slice((*T)(start), n)[:len(slice)], true
	}
	s.Force(-more)
	return nil, false
}

func (s *Space) remap(address uintptr, size int) unsafe.Pointer {
	s.mu.Lock()
	defer s.mu.Unlock()
	mapping := remap(s.mappings[address], size)
	start := unsafe.Pointer(unsafe.SliceData(mapping))
	if mapping != nil {
		delete(s.mappings, address)
		s.mappings[uintptr(start)] = mapping
	}
	return start
}

// SizeOf returns the bytes that n elements take.
func SizeOf[T any](n int) int64 { return int64(n) * int64(reflect.TypeFor[T]().Size()) }

func allocate[T any](s *Space, n int) []T {
	size := SizeOf[T](n)
	if size < leastMapped || hasPointers(reflect.TypeFor[T]()) {
		return make([]T, n)
	}
	mapping := s.takeSpare(int(size))
	if mapping == nil {
		mapping = mapZeroed(int(size))
	}
	if mapping == nil {
		return make([]T, n)
	}
	start := unsafe.Pointer(unsafe.SliceData(mapping))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mappings[uintptr(start)] = mapping
	return unsafe.Slice((*T)(start), n)
}

// takeSpare returns a mapping that starts with so many zeros, or nil.
func (s *Space) takeSpare(size int) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.spare, func(mapping []byte) bool { return size <= len(mapping) && len(mapping) < 2*size })
	if at < 0 {
		s.dropSpare() // or the space would hold more than it has ever booked
		return nil
	}
	mapping := s.spare[at]
	s.spare = slices.Delete(s.spare, at, at+1)
	clear(mapping[:size])
	return mapping
}

func hasPointers(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return kind > reflect.Complex128
	}
}
