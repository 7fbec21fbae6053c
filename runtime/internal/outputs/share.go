package outputs

import "github.com/sluice-etl/sluice/runtime/spec"

// Share lets another step with the same path write into the files, while the run is built. They count as those of the
// first step that writes results, if one does, so that a failed run does not publish them for the sake of its rejects.
func (s *Stager) Share(step int, output spec.Output) {
	own := &s.namer.output
	own.Once, own.KeepOld = own.Once || output.Once, own.KeepOld || output.KeepOld
	ours, theirs := s.run.Step(s.step).RejectSink, s.run.Step(step).RejectSink
	if ours && !theirs || ours == theirs && step < s.step {
		s.step = step
	}
}

// Publishes reports whether the files will be published, if nothing more goes wrong.
func (s *Stager) Publishes() bool { return s.run.Publisher.Publishes(s.step) }
