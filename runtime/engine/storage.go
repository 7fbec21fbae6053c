package engine

import (
	"cmp"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/storage"
)

// Store returns the store that holds a remote path. Its error is one of usage.
func (p *Pipeline) Store(config Config, path string) (storage.Store, error) {
	if err := storage.RefuseCredentials(path); err != nil {
		return nil, err
	}
	if p.Storage == nil {
		return nil, fmt.Errorf("%s is in object storage, which this binary was built without; "+
			"add storage: [s3] to the definition", path)
	}
	return p.Storage(config.WithDefaults())
}

// bindStorage opens the store if any path is remote, so that a run which cannot have one ends before it has begun.
func (r *Run) bindStorage() {
	var remote string
	for _, template := range r.program.Paths {
		path := r.Params.expandKnown(template)
		if err := cmp.Or(storage.CheckPath(path), storage.RefuseCredentials(path)); err != nil {
			r.Refuse(noStep, err)
			return
		}
		if remote == "" && storage.Remote(path) {
			remote = path
		}
	}
	if remote == "" {
		return
	}
	store, err := r.program.Store(r.Config, remote)
	if err != nil {
		r.Refuse(noStep, err)
	} else if bucket, ok := store.(storage.Bucket); ok {
		r.Context = storage.With(r.Context, bucket)
	}
}
