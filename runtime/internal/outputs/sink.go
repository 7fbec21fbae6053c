package outputs

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Format says what a file holds around its rows. Its texts are UTF-8.
type Format struct {
	// BOM starts each file with a byte-order mark.
	BOM bool
	// Header is the first line, without its end. An append needs the old file to have the same.
	Header string
	// SameHeader, if set, reports whether two header lines that differ in their bytes name the same columns.
	SameHeader func(old, new string) bool
	// CheckOld, if set, may refuse the start of a file that is to be appended to.
	CheckOld func(start []byte) error
	LineEnd  string
	// Joint is the number of bytes at the start of every row that a file's first row goes without, such as the
	// comma between the elements of an array. Footer ends each file. Neither suits an append.
	Joint  int
	Footer string
	// RowSize returns the length of the first row in a text. A dataset needs it to end a part.
	RowSize func(text []byte) int
	// NewEncoder, if set, returns a function that appends UTF-8 text in the file's encoding.
	NewEncoder func() func(dst, src []byte) ([]byte, error)
}

// Sink is an [engine.Target] that writes encoded rows, in order, to the files of one step.
type Sink struct {
	run    *engine.Run
	step   int
	output spec.Output
	format Format
	stager *Stager
	// dataset is nil unless the files are the parts of one.
	dataset *Dataset
	// maxFiles is MaxFiles, except in tests.
	maxFiles int

	turnstile engine.Turnstile
	exchange.Port

	// The turnstile guards the rest. Block is the one inside, if any.
	block     *engine.Block
	encode    func(dst, src []byte) ([]byte, error)
	documents []*document
	backlog

	// byKey is changed only behind the turnstile, and under this lock too, so that workers can look up files outside.
	byKeyLock sync.RWMutex
	byKey     map[string]*document
}

// document is the content of one file.
type document struct {
	key  string
	file *File
	// The content goes to the compressor if there is one, and else to plain: the file, or a spool that is compressed
	// at the end.
	compressor  *compressor
	plain       *File
	compression inputs.Compression
	waiting     []byte
	// writes holds those that workers have been left with, in a part. Each waits if another goroutine is at it.
	writes []func() error

	// mixed is set once the file has more than one header.
	begun, mixed bool
	header       string
	// size counts the bytes before compression, and ended is set for a part that takes no more.
	rows, size int64
	ended      bool
}

// NewSink returns a step's sink. It touches nothing until Open.
func NewSink(run *engine.Run, step int, output spec.Output, format Format) *Sink {
	s := &Sink{
		run: run, step: step, output: output, format: format,
		stager: NewStager(run, step, output), maxFiles: MaxFiles,
		byKey: map[string]*document{}, backlog: newBacklog(run.Memory),
	}
	if format.NewEncoder != nil {
		s.encode = format.NewEncoder()
	}
	s.dataset = s.stager.Dataset(s.endAll)
	if s.extendsFiles() {
		run.OnPreflight(step, s.preflightAppend)
	}
	return s
}

func (s *Sink) routed() bool { return len(s.output.Holes) > 0 }

func (s *Sink) extendsFiles() bool { return s.output.Append && s.dataset == nil }

func (s *Sink) describe() string { return s.stager.namer.String() }

// Open starts the files that do not depend on the rows.
func (s *Sink) Open() error {
	if s.dataset != nil {
		return s.dataset.Open()
	}
	for _, key := range s.stager.namer.FixedKeys() {
		if _, err := s.open(key); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) open(key []byte) (*document, error) {
	if len(s.documents) == s.maxFiles && s.dataset == nil {
		return nil, fmt.Errorf("%s would be more than %d files; choose a field with fewer values",
			s.describe(), s.maxFiles)
	}
	file, err := s.stager.Start(key)
	if err != nil {
		return nil, err
	}
	d := &document{
		key: string(key), file: file, plain: file, compression: inputs.CompressionOf(file.name),
		header: s.format.Header,
	}
	s.byKeyLock.Lock()
	s.byKey[d.key], s.documents = d, append(s.documents, d)
	s.byKeyLock.Unlock()
	s.divide(len(s.documents))
	switch {
	case d.compression == inputs.Plain:
	case !s.routed():
		d.compressor = newCompressor(d.compression, s.run.Threads, s.run.Memory)
		d.compressor.start(file)
		d.compressor.aside = s.compressAside
	case file.direct != nil:
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", file.name)
	default: // a compressor for each of many files would take too much memory
		d.plain, err = s.stager.spool(file)
		if err != nil {
			return nil, err
		}
	}
	return d, cmp.Or(d.plain.Suspend(), file.Suspend())
}

// compressAside leaves a frame to the worker that has filled it, which has it in its cache.
func (s *Sink) compressAside(work func() error) {
	if s.block == nil {
		onGoroutine(work)
	} else {
		s.block.Later(work)
	}
}

// findDocuments notes the files of the stretches, as far as they have been opened. It needs no turnstile.
func (s *Sink) findDocuments(stretches []stretch) {
	s.byKeyLock.RLock()
	defer s.byKeyLock.RUnlock()
	for i := range stretches {
		stretches[i].document = s.byKey[string(stretches[i].key)]
	}
}

func (s *Sink) add(rows *stretch, text []byte, count int) (err error) {
	d := rows.document
	if d == nil || d.ended {
		d = s.byKey[string(rows.key)]
	}
	if d == nil {
		d, err = s.open(rows.key)
		if err != nil {
			return err
		}
	}
	if err := s.writeHeader(d, rows.header); err != nil {
		return err
	}
	if s.dataset != nil && d.size+int64(len(text)) > int64(s.dataset.PartBytes) {
		return s.overflow(d, rows, text, count)
	}
	if d.rows == 0 {
		text = text[s.format.Joint:]
	}
	d.rows += int64(count)
	return s.write(d, text)
}

// writeHeader writes whatever must come before rows that belong under a header.
func (s *Sink) writeHeader(d *document, header string) (err error) {
	if d.begun && header == d.header {
		return nil
	}
	line, marked := strings.CutPrefix(header, byteOrderMark)
	var present bool
	switch {
	case d.begun:
		present = line == "" || s.sameHeader(strings.TrimPrefix(d.header, byteOrderMark), line)
		if !present && !d.mixed {
			d.mixed = true
			s.run.Warnf(s.step, "%s holds records from under different headers; "+
				"split it at each header before loading it", d.file.name)
		}
	case s.extendsFiles() && d.file.direct == nil:
		present, err = s.keepOld(d, line)
	}
	if line != "" {
		line += s.format.LineEnd
	}
	if !d.begun && (s.format.BOM || marked && s.encode == nil) {
		line = byteOrderMark + line
	}
	// The format's own text is kept if it will do, since a string is soon found equal to itself.
	d.begun, d.header = true, s.format.Header
	if header != d.header {
		d.header = strings.Clone(header)
	}
	if present || err != nil {
		return err
	}
	return s.writeText(d, line)
}

func (s *Sink) sameHeader(a, b string) bool {
	return a == b || s.format.SameHeader != nil && s.format.SameHeader(a, b)
}

func (s *Sink) encoded(text string) ([]byte, error) {
	if s.encode == nil {
		return []byte(text), nil
	}
	return s.encode(nil, []byte(text))
}

func (s *Sink) writeText(d *document, text string) error {
	data, err := s.encoded(text)
	if err != nil || len(data) == 0 {
		return failure(d.file.name, err)
	}
	return s.write(d, data)
}

func (s *Sink) write(d *document, data []byte) (err error) {
	d.size += int64(len(data))
	switch {
	case s.routed():
		return s.hold(d, data)
	case d.compressor != nil:
		_, err = d.compressor.Write(data)
	default:
		_, err = d.plain.Write(data)
	}
	return err
}

// Rows returns the number of rows that have reached the files, without those that an append has kept.
func (s *Sink) Rows() (rows int64) {
	if s.dataset != nil {
		return s.dataset.Rows()
	}
	for _, d := range s.documents {
		rows += d.rows
	}
	return rows
}
