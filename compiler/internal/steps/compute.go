package steps

import "github.com/sluice-etl/sluice/compiler/internal/lower"

func compute(s *lower.Step, in *lower.Stream) *lower.Stream {
	define := s.Compute(&in.Row, s.Options, in)
	define(in)
	return in
}
