package s3

import "testing"

func TestPartsHaveOneSizeUnlessTheServerIsAmazons(t *testing.T) {
	for _, c := range []struct {
		store       *store
		first, last int
	}{
		{&store{}, 8 << 20, 8 << 20},
		{&store{partSize: 64 << 20}, 64 << 20, 64 << 20},
		{&store{partSize: 64 << 20, amazon: true}, 64 << 20, 64 << 20},
		{&store{amazon: true}, 8 << 20, 256 << 20},
	} {
		if first, last := c.store.sizeOfPart(0), c.store.sizeOfPart(maxParts-1); first != c.first || last != c.last {
			t.Errorf("%+v: the parts go from %d to %d bytes", c, first, last)
		}
	}
}
