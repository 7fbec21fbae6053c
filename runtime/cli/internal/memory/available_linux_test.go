package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for _, test := range []struct {
		name, groups string
		files        map[string]string
		want         int64
	}{
		{"none", "", nil, math.MaxInt64},
		{"v2 unlimited", "0::/\n", map[string]string{"memory.max": "max\n"}, math.MaxInt64},
		{"v2 container", "0::/\n", map[string]string{"memory.max": "1000\n"}, 1000},
		{"v2 parent is tighter", "0::/a/b\n", map[string]string{"a/b/memory.max": "900", "a/memory.max": "500"}, 500},
		{"v1 container", "5:cpu:/x\n4:memory:/docker/1\n", map[string]string{"memory/memory.limit_in_bytes": "700\n"}, 700},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(test.groups)}}
		for name, text := range test.files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != test.want {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}
