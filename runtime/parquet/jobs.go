package parquet

import "github.com/sluice-etl/sluice/runtime/parquet/internal/pages"

const (
	maxJobs = 8
	// jobMemory is the share of the pool that earns a writer one job: a few times what the job takes.
	jobMemory = 128 << 20
)

// jobs encodes several row groups at once, and writes them in the order in which they were cut.
type jobs struct {
	ring   []job
	oldest int
}

type job struct {
	encoder  *pages.Encoder
	document *document
	records  []byte
	// done is nil unless the row group is being encoded, or waits to be written.
	done chan error
}

func (j *job) start(schema *pages.Schema, d *document) {
	if j.encoder == nil {
		j.encoder = schema.NewEncoder()
	}
	j.document, j.records, j.done = d, d.records, make(chan error, 1)
	go func(rows int) { j.done <- j.encoder.Encode(j.records, rows) }(d.rows)
}

// vacant returns the oldest job, once its row group is written.
func (s *jobs) vacant() (*job, error) {
	j := &s.ring[s.oldest]
	s.oldest = (s.oldest + 1) % len(s.ring)
	if j.done == nil {
		return j, nil
	}
	err := <-j.done
	if j.done = nil; err == nil {
		err = j.document.pages.Write(j.encoder)
	}
	if err == nil {
		err = j.document.file.Suspend()
	}
	return j, err
}

// drain writes every row group, and lets go of the memory.
func (s *jobs) drain() error {
	for range s.ring {
		j, err := s.vacant()
		if err != nil {
			return err
		}
		*j = job{}
	}
	return nil
}
