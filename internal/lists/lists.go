// Package lists has the few operations on slices that the compiler needs and the standard library lacks.
package lists

import "slices"

// Map returns what a function makes of each item; nil if there are none.
func Map[T, U any](items []T, f func(T) U) (mapped []U) {
	for _, item := range items {
		mapped = append(mapped, f(item))
	}
	return mapped
}

// Filter returns a new slice of the items that pass a test; nil if none does.
func Filter[T any](items []T, test func(T) bool) (kept []T) {
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that passes a test, or nil.
func Find[T any](items []*T, test func(*T) bool) *T {
	if at := slices.IndexFunc(items, test); at >= 0 {
		return items[at]
	}
	return nil
}

// AppendNew appends those of some items that the list does not have yet.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Reach returns some nodes of a graph and all that they lead to: in a list that has the nearest first, and as a set.
func Reach[T comparable](from []T, next func(T) []T) (nodes []T, reached map[T]bool) {
	reached = map[T]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if node := pending[0]; !reached[node] {
			nodes, reached[node] = append(nodes, node), true
			pending = append(pending, next(node)...)
		}
	}
	return nodes, reached
}
