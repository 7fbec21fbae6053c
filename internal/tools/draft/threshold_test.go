package draft

import "testing"

func TestRejectsEarlyInALongSampleTripTheThreshold(t *testing.T) {
	for last, want := range map[int]bool{2: true, 148: true, 149: false, 999: false} {
		rejected := make([]bool, 1000)
		rejected[0], rejected[1], rejected[last] = true, true, true
		if got := tripsThreshold(rejected); got != want {
			t.Errorf("with the third reject at index %d: got %v, want %v", last, got, want)
		}
	}
}
