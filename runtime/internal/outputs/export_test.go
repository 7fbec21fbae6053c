package outputs

// LimitFiles spares a test from creating MaxFiles files.
func (s *Sink) LimitFiles(most int) { s.maxFiles = most }
