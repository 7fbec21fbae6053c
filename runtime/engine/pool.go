package engine

import "sync/atomic"

// Pool is the memory that the steps of a run share. It only keeps the books.
type Pool struct {
	limit int64
	used  atomic.Int64
}

// Limit returns the size of the pool in bytes.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes that are booked.
func (p *Pool) Used() int64 { return p.used.Load() }

// Reserve takes bytes from the pool, or reports that there is no room and the caller must spill.
func (p *Pool) Reserve(bytes int64) bool {
	if p.used.Add(bytes) > p.limit {
		p.used.Add(-bytes)
		return false
	}
	return true
}

// Force takes bytes that a step cannot do without, even if the pool is full.
func (p *Pool) Force(bytes int64) { p.used.Add(bytes) }

// Release gives bytes back.
func (p *Pool) Release(bytes int64) { p.used.Add(-bytes) }
