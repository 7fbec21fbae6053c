package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const littleMemory = 16 << 20

// heapWatch finds the most memory that was in use, and not garbage, at the starts of some blocks.
type heapWatch struct {
	blocks      int
	start, peak uint64
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (h *heapWatch) attach(b *engine.Block) {
	h.start = liveHeap()
	b.OnReset(func() {
		if h.blocks++; h.blocks%10 == 0 {
			h.peak = max(h.peak, liveHeap())
		}
	})
}

func (h *heapWatch) check(t *testing.T, what string, most uint64) {
	t.Helper()
	if h.peak == 0 || h.peak > h.start+most {
		t.Errorf("%s takes %d MiB", what, (int64(h.peak)-int64(h.start))>>20)
	}
}

func TestWritersOfLongStringsStayWithinTheMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes hundreds of megabytes")
	}
	t.Chdir(t.TempDir())
	const rows, writers = 3000, 3
	noise := make([]byte, 20_000+rows)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	output := func(path string) spec.WriteParquet { return to("s:bytes", path).WriteParquet }
	for name, memory := range map[string]int64{"little": littleMemory, "much": 1 << 30} {
		var heap heapWatch
		config := engine.Config{Threads: 1, RowSetSize: 20, Memory: memory}
		failure := runPhase(config, func(run *engine.Run) engine.Phase {
			source := spec.Rows{Cells: make([][]*string, rows)}
			reader := inline.NewReader(run, 0, source, nil)
			phase := engine.Phase{Source: reader}
			for _, path := range [writers]string{"/a", "/b", "/c" + spec.Hole} {
				phase.Targets = append(phase.Targets, engine.Output{Step: 1, Target: NewWriter(run, 1, output(name+path), nil)})
			}
			phase.Worker = func(b *engine.Block) func() {
				reader.Attach(b)
				heap.attach(b)
				var outs []*format.Output
				for _, target := range phase.Targets {
					outs = append(outs, target.Target.(*Writer).Attach(b))
				}
				next := 0
				return func() {
					for range b.Rows {
						outs[writers-1].String(1, fmt.Sprint(next%7), false)
						for _, out := range outs {
							out.String(0, string(noise[next:][:20_000]), false)
							out.End()
						}
						next++
					}
				}
			}
			return phase
		})
		if failure != "" {
			t.Fatal(failure)
		}
		if memory == littleMemory {
			heap.check(t, "writing", littleMemory+32<<20)
		}
	}
	for _, path := range []string{"/a", "/c0", "/c6"} {
		if !bytes.Equal(content(t, "little"+path), content(t, "much"+path)) {
			t.Errorf("%s depends on the memory", path)
		}
	}
}

func TestColumnsThatAreEncodedAFewAtATimeGiveTheSameBytes(t *testing.T) {
	t.Chdir(t.TempDir())
	const list = "a:int b c:decimal(38,2) d:float e:bool f g:int h:decimal(20,0) i j:int"
	rows := make([]string, 50_000)
	for i := range rows {
		rows[i] = fmt.Sprintf("%d|x%d|%d.50|%[1]d.5|%[4]t|%[5]s|%[2]d|%[1]d|%[5]s|-%[3]d", i, i%7, i+1, i%3 == 0, []string{null, "y"}[i%2])
	}
	much, little := to(list, "much"), to(list, "little")
	little.Memory = littleMemory
	much.write(t, rows...)
	little.write(t, rows...)
	if !bytes.Equal(content(t, "little"), content(t, "much")) {
		t.Error("the bytes depend on the memory")
	}
	if diff := cmp.Diff(rows[len(rows)-2:], from(list, "little").rows(t)[len(rows)-2:]); diff != "" {
		t.Error(diff)
	}
}

// DuckDB fills a page with up to 100 MB of long strings.
func TestLongPagesAreReadWithinTheMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads about 100 MB")
	}
	t.Chdir(t.TempDir())
	long := func(i int) string { return strings.Repeat(fmt.Sprintf("%010d", i), 2000) }
	for _, codec := range []string{"snappy", "zstd", "gzip", "uncompressed"} {
		duckDB(t, fmt.Sprintf(`COPY (SELECT CASE WHEN i %% 9 > 0 THEN repeat(printf('%%010d', i), 2000) END s FROM range(1200) t(i))
			TO 'long.parquet' (COMPRESSION %s)`, codec))
		var heap heapWatch
		next := 0
		input := from("s", "long.parquet").Input
		failure := runPhase(engine.Config{Threads: 1, Memory: littleMemory}, func(run *engine.Run) engine.Phase {
			reader := NewReader(run, 0, spec.ReadParquet{Input: input}, nil)
			return engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
				in := reader.Attach(b)
				heap.attach(b)
				return func() {
					for row := range b.Rows {
						at := in.Seek(row)
						text, isNull := in.Columns[0].Texts[at], in.Columns[0].Null(at)
						if isNull != (next%9 == 0) || !isNull && text != long(next) {
							t.Errorf("%s: row %d is %.30q", codec, next, text)
						}
						next++
					}
				}
			}}
		})
		if failure != "" || next != 1200 {
			t.Errorf("%s: %d rows, and %s", codec, next, failure)
		}
		heap.check(t, codec, littleMemory/2)
	}

	data := content(t, "long.parquet")
	copy(data[len(data)/2:], bytes.Repeat([]byte{0xFF}, 30_000))
	save(t, "long.parquet", data)
	r := from("s", "long.parquet")
	r.Memory = littleMemory
	if _, failure := r.run(); !strings.Contains(failure, "a page cannot be decoded") {
		t.Errorf("a damaged page gives %q", failure)
	}
}

func TestABlockIsShortIfItsRowsMayRepeatALongText(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := make([]string, 8000)
	for i := range rows {
		rows[i] = fmt.Sprint(i % 1500)
	}
	rows[0] = strings.Repeat("x", 20_000)
	to("s", "a.parquet").write(t, rows...)
	longest := 0
	failure := runPhase(engine.Config{Threads: 1}, func(run *engine.Run) engine.Phase {
		reader := NewReader(run, 0, spec.ReadParquet{Input: from("s", "a.parquet").Input}, nil)
		return engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
			reader.Attach(b)
			return func() { longest = max(longest, b.Rows) }
		}}
	})
	if failure != "" || longest == 0 || longest*20_000 > mostBlockBytes {
		t.Errorf("a block has %d rows, and %s", longest, failure)
	}
}
