package outputs

import (
	"cmp"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// Finish completes every file, and hands it to the run.
func (s *Sink) Finish() (err error) {
	if s.dataset != nil {
		err = s.finishDataset()
	} else {
		err = s.end(s.documents)
	}
	if err == nil {
		s.stager.Finish()
	}
	return err
}

// end completes some files, and hands them over.
func (s *Sink) end(documents []*document) error {
	for _, d := range documents {
		if err := s.writeHeader(d, d.header); err != nil {
			return err
		}
		if err := s.writeText(d, s.format.Footer); err != nil {
			return err
		}
	}
	if err := s.completeAll(documents); err != nil {
		return err
	}
	for _, d := range documents {
		d.file.handOver(d.rows)
	}
	return nil
}

// completeAll works on several files at once, and returns the error of the first that has one.
func (s *Sink) completeAll(documents []*document) error {
	workers := min(s.run.Threads, len(documents))
	// Each upload holds whole parts in memory, and several paths may lead to one device.
	elsewhere := func(d *document) bool { return d.file.remote != nil || d.file.direct != nil }
	if slices.ContainsFunc(documents, elsewhere) {
		workers = 1
	}
	errs := make([]error, len(documents))
	var next atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			packers := map[inputs.Compression]*compressor{}
			for i := int(next.Add(1) - 1); i < len(errs); i = int(next.Add(1) - 1) {
				d := documents[i]
				if d.plain != d.file && packers[d.compression] == nil {
					packers[d.compression] =
						newCompressor(d.compression, s.run.Threads/workers, s.run.Memory/int64(workers))
				}
				if errs[i] = s.complete(d, packers[d.compression]); errs[i] != nil {
					next.Store(int64(len(errs)))
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// complete takes a compressor for a file that has a spool.
func (s *Sink) complete(d *document, packer *compressor) error {
	err := s.run.Context.Err()
	if err == nil {
		err = d.writeNow(d.waiting)
	}
	for _, write := range d.writes {
		err = cmp.Or(err, write())
	}
	d.waiting, d.writes = nil, nil
	switch {
	case err != nil:
	case d.compressor != nil:
		err = d.compressor.close()
	case d.plain != d.file:
		err = d.compressSpool(packer)
	}
	if err != nil {
		return err
	}
	return d.file.makeDurable()
}

func (d *document) compressSpool(packer *compressor) error {
	defer d.plain.discard()
	spooled, err := os.Open(d.plain.temp)
	if err != nil {
		return failure(d.file.name, err)
	}
	defer spooled.Close()
	packer.start(d.file)
	if _, err := io.Copy(packer, spooled); err != nil {
		return err
	}
	return packer.close()
}
