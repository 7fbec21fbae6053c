package outputs

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Dataset names and stages the part files of a step. Its writer fills them, and one goroutine uses it at a time.
//
// A part has rows of one partition from one section of the input. Its name and its bytes depend on nothing else, so
// whichever process has read the section can write it.
type Dataset struct {
	stager *Stager
	run    *engine.Run
	// root ends in a slash.
	root  string
	site  site
	namer *Namer
	// PartBytes is the most that a part should hold, before it is compressed.
	PartBytes int
	// endParts has the writer finish those that are open.
	endParts func() error

	// id is the same in all the processes of a run, and attempt is this one's own.
	id, attempt string
	section     int
	// begun counts the parts of each partition in this section, and open those that are not finished.
	begun map[string]int
	open  int
	// unopened is the reason for which a shard can write none, and shipped says that it has handed its own on.
	unopened error
	shipped  bool

	// parts are those that will be published. Of them, own were written here, and the rest are among inherited.
	parts, own, inherited []PartFile
	publishing
}

// PartFile is a finished file that waits to be published. It is part of the format of a [Publication].
type PartFile struct {
	// Name is its path from the root of the dataset.
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Sum is a checksum of the bytes, if the part is to be appended.
	Sum uint32 `json:"sum,omitempty"`
	// Staged is the name of a file in the run's staging folder, or the ticket of an upload.
	Staged string `json:"staged"`
	// Version is that of such a file, by which it is known once it has been moved.
	Version string `json:"version,omitempty"`
}

// defaultPartBytes gives sections of the size that Spark and Hadoop read at a time.
const defaultPartBytes = 256 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Dataset returns nil unless the step writes one. EndParts must finish every file that is open.
func (s *Stager) Dataset(endParts func() error) *Dataset {
	output := s.namer.output
	if output.Dataset == nil {
		return nil
	}
	root := s.run.Params.Expand(output.Dataset.Root)
	d := &Dataset{
		stager: s, run: s.run, root: strings.TrimSuffix(storage.Clean(filepath.ToSlash(root)), "/") + "/",
		endParts: endParts, attempt: strings.ToLower(rand.Text()[:idLength]), begun: map[string]int{},
		PartBytes: defaultPartBytes,
	}
	d.site = siteOf(s.run, d.root)
	d.namer = &Namer{run: s.run, output: output, around: aroundKeys(output.Dataset.Keys)}
	if err := cmp.Or(checkRoot(root), d.readPartSize()); err != nil {
		s.run.Refuse(s.step, err)
	}
	s.dataset = d
	s.run.Publisher.BeforeReading(s.step, d.recover)
	s.run.Cleanup(d.cleanUp)
	return d
}

// aroundKeys returns the texts around the values in the folder of a partition.
func aroundKeys(keys []string) []string {
	var folder string
	for _, key := range keys {
		folder += key + "=" + spec.Hole + "/"
	}
	return strings.Split(folder, spec.Hole)
}

func checkRoot(root string) error {
	switch {
	case root == "" || root == Stdout:
		return fmt.Errorf("a dataset is a folder, and its path is %q; name one", root)
	case storage.Remote(root) && strings.ContainsAny(root, "*?["):
		return fmt.Errorf("readers would take the dataset %s for a glob; choose a path without *, ? or [", root)
	}
	return nil
}

func (d *Dataset) readPartSize() error {
	text := d.run.Params.Expand(d.options().PartSize)
	if text == "" {
		return nil
	}
	bytes, err := report.ParseBytes(text)
	if err != nil || bytes < spec.LeastPartSize {
		return fmt.Errorf("part_size is %q; give a size of 4KiB or more, such as 256MiB", text)
	}
	d.PartBytes = int(bytes)
	return nil
}

func (d *Dataset) options() *spec.Dataset { return d.namer.output.Dataset }

// SectionBytes implements [engine.Sectioner], also for nil. It leaves the rows room to double before a section needs a
// second part.
func (d *Dataset) SectionBytes() int64 {
	if d == nil {
		return 0
	}
	return int64(d.PartBytes / 2)
}

// Open comes before the first row, in a process that may publish.
func (d *Dataset) Open() error {
	if err := d.begin(); err != nil {
		return err
	}
	d.publishes = true
	return d.checkOldFiles() // to spare a long run that could only fail
}

func (d *Dataset) begin() error {
	d.id = cmp.Or(d.run.Publisher.Token, strings.ToLower(rand.Text()))
	if err := d.refuseNeighbours(); err != nil {
		return err
	}
	return failure(d.root, d.site.open(d.id, d.run.Publisher.Token != ""))
}

// refuseNeighbours fails if another step writes inside the folder.
func (d *Dataset) refuseNeighbours() error {
	root := engine.WholePath(d.root) + "/"
	for _, other := range d.stager.all.stagers {
		path := other.namer.String()
		if other != d.stager && path != Stdout && strings.HasPrefix(engine.WholePath(path)+"/", root) {
			return report.Errorf("step %q writes %s, which would be read as part of the dataset %s; "+
				"give each a folder of its own", report.Safe(d.run.Step(other.step).Name), path, d.root)
		}
	}
	return nil
}

// Enter comes before the rows of each block that has some. It ends the open parts if a new section starts.
func (d *Dataset) Enter(b *engine.Block) error {
	section := b.Section()
	if section == d.section {
		return nil
	}
	err := d.endParts()
	d.section = section
	clear(d.begun)
	return err
}

// Create starts the next part of the partition that has a key.
func (d *Dataset) Create(key []byte) (*File, error) {
	if d.unopened != nil {
		return nil, d.unopened
	}
	if len(d.parts)+d.open >= MaxFiles {
		return nil, d.tooManyParts()
	}
	folder, mark := d.namer.Path(key), ""
	if d.namer.output.Append {
		mark = d.run.Now.UTC().Format("20060102T150405") + "-" + d.id[:idLength] + "-"
	}
	name := fmt.Sprintf("%s%s%s%05d-%03d%s",
		folder, inputs.PartPrefix, mark, d.section, d.begun[folder], d.options().Extension)
	d.begun[folder]++
	d.open++

	s := d.stager
	f := &File{stager: s, name: d.root + name, summed: d.namer.output.Append}
	s.files = append(s.files, f)
	if !storage.Remote(d.root) {
		return f, failure(f.name, f.openStaged(d.site.stagedPath(d.id, fmt.Sprint(d.attempt, "-", len(s.files)))))
	}
	return f, s.startObject(f, d.open == 1)
}

func (d *Dataset) tooManyParts() error {
	return fmt.Errorf("%s would get more than %d files; partition by fields with fewer values, or raise part_size",
		d.root, MaxFiles)
}

// add takes over a file that is durable.
func (d *Dataset) add(f *File) {
	part := PartFile{Name: strings.TrimPrefix(f.name, d.root), Rows: f.rows, Bytes: f.size, Sum: f.sum}
	if f.remote != nil {
		part.Staged, f.remote.upload = f.remote.upload.Ticket(), nil
	} else {
		part.Staged, part.Version, f.temp = filepath.Base(f.temp), versionOf(f.written), ""
	}
	d.parts, d.own, d.open = append(d.parts, part), append(d.own, part), d.open-1
}

// Rows returns the number of rows in the finished parts.
func (d *Dataset) Rows() int64 { return rowsOf(d.parts) }

func rowsOf(parts []PartFile) (rows int64) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}

// NeedsEmptyPart reports, once the parts are ended, whether readers would otherwise find no file to take the columns
// from.
func (d *Dataset) NeedsEmptyPart() bool {
	return len(d.parts) == 0 && len(d.options().Keys) == 0 && !d.namer.output.Append
}

// Ship implements [exchange.Shipper]. The shard writes its parts as a single run would, and ships their descriptions.
func (d *Dataset) Ship(out *exchange.Outbox) (finish func() error) {
	d.unopened = d.begin()
	out.OnUndo(func() { d.site.discard(d.id, d.own) })
	return func() error {
		if err := cmp.Or(d.unopened, d.endParts()); err != nil {
			return err
		}
		d.site.sync(d.id)
		for _, part := range d.own {
			text, _ := json.Marshal(part) // plain data
			if err := out.Add(nil, text); err != nil {
				return err
			}
		}
		d.shipped = true
		return nil
	}
}

// Inherit implements [exchange.Stager], also for nil.
func (d *Dataset) Inherit(in exchange.Inbox) error {
	if d == nil {
		return nil
	}
	return readParts(in, &d.inherited)
}

// Receive implements [exchange.Shipper].
func (d *Dataset) Receive(in exchange.Inbox) error {
	if err := readParts(in, &d.parts); err != nil {
		return err
	}
	if len(d.parts) > MaxFiles {
		return d.tooManyParts()
	}
	return nil
}

func readParts(in exchange.Inbox, into *[]PartFile) error {
	return in.Each(func(_, text []byte) error {
		var part PartFile
		err := json.Unmarshal(text, &part)
		*into = append(*into, part)
		return err
	})
}

// cleanUp keeps what a later process needs: the parts that a shard has shipped, or that the run is bound to publish.
func (d *Dataset) cleanUp() {
	if d.id == "" {
		return
	}
	defer d.site.close()
	mayBeTriedAgain := d.run.Publisher.Token != "" && (!d.publishes || d.run.PublishesNothing())
	switch {
	case d.shipped:
	case d.due: // a slice that was read again has left parts that do not count
		counts := map[string]bool{}
		for _, part := range d.parts {
			counts[part.Staged] = true
		}
		d.site.discard(d.id, slices.DeleteFunc(d.inherited, func(part PartFile) bool { return counts[part.Staged] }))
	case mayBeTriedAgain:
		d.site.discard(d.id, d.own)
	default:
		d.site.discard(d.id, slices.Concat(d.own, d.inherited))
		d.site.forget(d.id)
	}
}
