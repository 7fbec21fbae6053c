package engine

import (
	"fmt"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

// Store returns the store that holds a remote path. Its error is one of usage.
func (p *Pipeline) Store(config Config, path string) (storage.Store, error) {
	if p.Storage == nil {
		return nil, fmt.Errorf("%s is in object storage, which this binary was built without; add storage: [s3] to the definition", path)
	}
	return p.Storage(config.withDefaults())
}
