package spec

import "testing"

func TestWhichPathsMayNeedZstd(t *testing.T) {
	for path, want := range map[string]bool{
		"a.csv": false, "a.csv.gz": false, "-": false, "in/*.csv": false, "${folder}/${run.date}.csv": false,
		"a.csv.ZST": true, "${file}": true, "a.${run.date}": true, "a.csv${suffix}": true, "v1.2/orders": true,
		"in/*": true, "in/*.csv*": true, "a.[gz]st": true, "out/a." + Hole: true,
	} {
		reader, writer := Input{Paths: []string{path}}, Output{Path: path}
		if reader.MayNeed("zstd") != want || writer.MayNeed("zstd") != want || writer.MayNeed("zip") {
			t.Errorf("%q: want %v for zstd, and no zip for a writer", path, want)
		}
	}
}
