package runs

import "github.com/sluice-etl/sluice/runtime/shard/exchange"

// Ship is Finish for a sorter whose records are wanted in another process. It frees the sorter.
func (s *Sorter) Ship(out *exchange.Outbox) error {
	defer s.Close()
	sorted, err := s.Finish()
	if err != nil {
		return err
	}
	return sorted.Each(out.Add)
}

// Adopt adds shipped records that are in key order, after those that the sorter has.
func (s *Sorter) Adopt(in exchange.Inbox) error { return s.addRun(in.Each, firstExtentBytes) }

// AddSorted adds records that are in key order. It leaves half of the pool to whatever makes them.
func (s *Sorter) AddSorted(records exchange.Records) error {
	if pool := &s.space.Run.Pool; pool.Used() > pool.Limit()/2 {
		return s.addRun(records, 0)
	}
	return s.addRun(records, firstExtentBytes)
}

func (s *Sorter) addRun(records exchange.Records, extentBytes int) error {
	if sort := s.seal(); sort != nil {
		if err := sort(); err != nil {
			return err
		}
	}
	w := newWriter(s.space, extentBytes)
	if err := records(w.addPair); err != nil {
		return err
	}
	run, err := w.finish()
	s.mu.Lock()
	defer s.mu.Unlock()
	if run.records > 0 {
		s.runs = append(s.runs, run)
	}
	return err
}

// Receive adds shipped records, after those that the spool has.
func (s *Spool) Receive(in exchange.Inbox) error { return in.Each(s.writer.addPair) }
