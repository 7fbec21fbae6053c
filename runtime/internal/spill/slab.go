package spill

const firstSlabItems = 4 << 10

// Slab hands out small slices of large ones, which last as long as their space.
type Slab[T any] struct {
	space      *Space
	rest       []T
	size, most int
	full       bool
}

// NewSlab returns a slab whose large slices grow to so many elements.
func NewSlab[T any](s *Space, most int) Slab[T] { return Slab[T]{space: s, most: most} }

// Take returns n zeroed elements. Once there has been no room for another large slice, it may return nil.
func (s *Slab[T]) Take(n int) []T {
	if len(s.rest) < n {
		if s.full {
			return nil
		}
		s.size = max(min(max(4*s.size, firstSlabItems), s.most), n)
		fresh, ok := TryMake[T](s.space, s.size)
		if s.full = !ok; s.full {
			return nil
		}
		s.rest = fresh
	}
	taken := s.rest[:n:n]
	s.rest = s.rest[n:]
	return taken
}
