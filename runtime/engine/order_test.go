package engine

import (
	"slices"
	"testing"
)

type fileOf int64

func (fileOf) Start() error  { return nil }
func (fileOf) Stop()         {}
func (f fileOf) Size() int64 { return int64(f) }

func TestAFilteredJoinComesBeforeALargeRightSide(t *testing.T) {
	const small, large, middling, first, second = 0, 1, 2, 3, 4
	for filters, want := range map[bool][]int{
		false: {middling, small, large, first, second},
		true:  {small, large, first, middling, second},
	} {
		r := &Run{Phases: []*Phase{
			small:    {Source: fileOf(1), Filters: filters},
			large:    {Source: fileOf(200), Filters: filters},
			middling: {Source: fileOf(50)},
			first:    {Needs: []int{small, large}, Join: &Join{Left: small, Right: large, DropsRight: true}},
			second:   {Needs: []int{first, middling}, Join: &Join{Left: first, Right: middling, DropsRight: true}},
		}}
		var got []int
		for _, p := range r.orderPhases() {
			got = append(got, slices.Index(r.Phases, p))
		}
		if !slices.Equal(got, want) {
			t.Errorf("with filters %t the order is %v, want %v", filters, got, want)
		}
	}
}
