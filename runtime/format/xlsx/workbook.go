package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/storage/inflate"
)

// workbookPart is what matters of workbook.xml.
type workbookPart struct {
	Version struct {
		App string `xml:"appName,attr"`
	} `xml:"fileVersion"`
	Properties struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Tabs []tab `xml:"sheets>sheet"`
}

type tab struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	Link  string `xml:"id,attr"`
}

func (w *workbookPart) calendar() calendar {
	switch {
	case w.Properties.Date1904:
		return from1904
	case w.Version.App == "Calc":
		return from1899
	}
	return from1900
}

// openSheet opens the sheet with a name, or else the first that is visible. It returns nil for a file of no bytes.
func openSheet(run *engine.Run, file inputs.Piece, name string, halted <-chan struct{}) (*sheet, error) {
	stream, err := file.OpenIn(run)
	if err != nil {
		return nil, err
	}
	stream.StopOn(halted)
	s := newSheet(run, file, stream)
	parts, err := openArchive(file.Name(), stream, s.strings.space)
	if parts != nil {
		err = s.load(run, parts, name)
	}
	if parts != nil && err == nil {
		return s, nil
	}
	s.close()
	if _, worded := errors.AsType[*engine.InputError](err); err != nil && !worded {
		err = engine.InputErrorf(file.Name(), 0, "cannot be read: %v", err)
	}
	return nil, stream.Blame(file.Name(), err)
}

func newSheet(run *engine.Run, file inputs.Piece, stream *inputs.Stream) *sheet {
	return &sheet{file: file.Object, stream: stream, strings: stringTable{space: spill.New(run, run.Pool.Limit()/2)}}
}

func (s *sheet) load(run *engine.Run, parts archive, name string) error {
	s.parts = parts
	if parts[partKey("_rels/.rels")] == nil {
		return errors.New("it is a zip archive or an .ods spreadsheet; set compression: zip, or save it as .xlsx")
	}
	top, err := parts.linksOf("")
	if err != nil {
		return err
	}
	main := top.target("officeDocument")
	if strings.HasSuffix(main, ".bin") {
		return errors.New("it is a binary .xlsb workbook; save it as .xlsx")
	}
	workbook, err := decodePart[workbookPart](parts, main)
	if err != nil {
		return err
	}
	ls, err := parts.linksOf(main)
	if err != nil {
		return err
	}
	content, err := s.choose(workbook.Tabs, ls, name)
	if err != nil {
		return err
	}

	if s.totals, err = parts.totalsOf(content); err != nil {
		return err
	}
	s.calendar = workbook.calendar()
	if part := ls.target("styles"); part != "" {
		styles, err := decodePart[stylesPart](parts, part)
		if err != nil {
			return err
		}
		s.styles = styles.formats()
	}
	if part := ls.target("sharedStrings"); part != "" {
		texts, err := parts.open(part)
		if err != nil {
			return err
		}
		if err := s.strings.load(&scanner{ctx: run.Context, from: texts}); err != nil {
			return err
		}
	}
	if s.xml.from, err = parts.open(content); err != nil {
		return err
	}
	s.xml.ctx, s.size = run.Context, int64(parts[partKey(content)].UncompressedSize64)
	const worthAThread = 1 << 20
	if run.Threads > 1 && s.size > worthAThread {
		s.ahead = inputs.ReadAhead(s.xml.from)
		s.xml.from = s.ahead
	}
	return s.begin()
}

// choose names the sheet, and returns its part.
func (s *sheet) choose(tabs []tab, ls links, name string) (string, error) {
	targets := map[string]string{}
	for _, l := range ls {
		if l.is("worksheet") {
			targets[l.ID] = l.Target
		}
	}
	tabs = slices.DeleteFunc(tabs, func(t tab) bool { return targets[t.Link] == "" }) // charts
	if len(tabs) == 0 {
		return "", errors.New("it has no sheet of cells")
	}
	chosen := slices.IndexFunc(tabs, func(t tab) bool { return t.Name == name })
	if name == "" {
		chosen = max(slices.IndexFunc(tabs, func(t tab) bool { return t.State == "" || t.State == "visible" }), 0)
	} else if chosen < 0 {
		chosen = slices.IndexFunc(tabs, func(t tab) bool { return strings.EqualFold(strings.TrimSpace(t.Name), name) })
	}
	for i, t := range tabs {
		if i != chosen {
			s.others = append(s.others, t.Name)
		}
	}
	if chosen < 0 {
		return "", engine.InputErrorf(s.file.Name(), 0, "there is no sheet %q; set sheet to one of %s",
			name, s.listOthers())
	}
	s.name = tabs[chosen].Name
	return targets[tabs[chosen].Link], nil
}

func (s *sheet) listOthers() string {
	const most = 40
	var names []string
	for _, name := range s.others[:min(len(s.others), most)] {
		names = append(names, fmt.Sprintf("%.60q", name))
	}
	if len(s.others) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// maxPart is the size of the longest part that is parsed whole, such as the styles.
const maxPart = 64 << 20

// archive holds the parts of a workbook by their names, whose case does not count.
type archive map[string]*zip.File

// openArchive reads the list of parts. That is at the end, so a stream that cannot seek is copied to disk first.
func openArchive(name string, stream *inputs.Stream, space *spill.Space) (_ archive, err error) {
	content, size := stream.Regular, stream.Size
	if content == nil {
		content, size, err = stream.Spool(space)
	}
	if size == 0 || err != nil {
		return nil, err
	}
	zipped, err := zip.NewReader(content, size)
	if err != nil {
		return nil, notAWorkbook(io.NewSectionReader(content, 0, size), stream.PackedAt(name, content, size))
	}
	zipped.RegisterDecompressor(zip.Deflate, inflate.NewReader)
	parts := archive{}
	var unpacked float64
	for _, part := range zipped.File {
		parts[partKey(part.Name)] = part
		unpacked += float64(part.UncompressedSize64)
	}
	if inputs.ExpandsTooFar(size, unpacked) {
		return nil, errors.New("it expands past the limit of 256 MiB and 200 times its size; save it as CSV")
	}
	return parts, nil
}

func partKey(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

func notAWorkbook(content io.Reader, packed error) error {
	start, err := io.ReadAll(io.LimitReader(content, 64))
	switch text := strings.TrimLeft(string(start), "\uFEFF \t\r\n"); {
	case err != nil:
		return err
	case strings.HasPrefix(text, "\xD0\xCF\x11\xE0"):
		return errors.New("it is an old .xls workbook, or has a password; save it as .xlsx, with none")
	case strings.HasPrefix(text, "PK"):
		return errors.New("it is damaged or cut short")
	case packed != nil:
		return packed
	case strings.HasPrefix(text, "<"):
		return errors.New("it is HTML or XML, whatever its name; open it and save it as .xlsx")
	}
	return errors.New("it is not an .xlsx workbook; if it is delimited text, use read_csv")
}

// open returns a part's content, which holds nothing that must be closed.
func (a archive) open(name string) (io.Reader, error) {
	part := a[partKey(name)]
	if part == nil {
		return nil, fmt.Errorf("it is damaged: its part %.100q is missing", name)
	}
	content, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	return unpacked{content}, nil
}

func damaged(err error) error { return fmt.Errorf("it is damaged: %w", err) }

// unpacked puts the errors of a part in words.
type unpacked struct{ from io.Reader }

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func decodePart[T any](a archive, name string) (parsed T, err error) {
	content, err := a.open(name)
	if err != nil {
		return parsed, err
	}
	// The zip reader holds a part to its declared size.
	if a[partKey(name)].UncompressedSize64 > maxPart {
		return parsed, fmt.Errorf("its part %.100q is larger than the limit of 64 MiB", name)
	}
	text, err := io.ReadAll(content)
	if err != nil {
		return parsed, err
	}
	if err := xml.Unmarshal(text, &parsed); err != nil {
		return parsed, damaged(err)
	}
	return parsed, nil
}

// link leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

type links []link

// linksOf returns the links of a part, or with no name those of the archive, with their targets as full names.
func (a archive) linksOf(name string) (links, error) {
	parsed, err := decodePart[struct{ Relationship links }](a, linksPart(name))
	for i, l := range parsed.Relationship {
		if !path.IsAbs(l.Target) {
			parsed.Relationship[i].Target = path.Join(path.Dir(name), l.Target)
		}
	}
	return parsed.Relationship, err
}

// is goes by the end of a link's type, since strict workbooks have another start.
func (l link) is(kind string) bool { return path.Base(l.Type) == kind }

// target returns the part that the first link of a kind leads to, or "".
func (ls links) target(kind string) string {
	for _, l := range ls {
		if l.is(kind) {
			return l.Target
		}
	}
	return ""
}
