package lists

import (
	"slices"
	"strconv"
	"testing"
)

func TestNoItemsGiveNil(t *testing.T) {
	if Map([]int{}, strconv.Itoa) != nil || Filter([]int{1}, func(int) bool { return false }) != nil {
		t.Error("callers test these results against nil")
	}
}

func TestReach(t *testing.T) {
	next := map[int][]int{1: {2, 3}, 2: {4, 1}, 3: {4}, 5: {1}}
	nodes, reached := Reach([]int{1, 1}, func(n int) []int { return next[n] })
	if !slices.Equal(nodes, []int{1, 2, 3, 4}) || len(reached) != 4 || reached[5] {
		t.Errorf("got %v and %v", nodes, reached)
	}
}
