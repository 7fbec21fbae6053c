package engine

import "reflect"

// Shared returns the run's one value of a type, through which the parts of a package know of each other.
func Shared[T any](r *Run) *T {
	value, _ := r.shared.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// InputPaths returns the templates of the paths that the pipeline reads.
func (r *Run) InputPaths() []string { return r.pipeline.InputPaths }
