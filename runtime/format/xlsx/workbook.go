package xlsx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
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
	stream, err := file.Open(run.Context, run.Stdin)
	if err != nil {
		return nil, err
	}
	stream.StopOn(halted)
	s := &sheet{file: file.Object, stream: stream, strings: stringTable{space: spill.New(run, run.Pool.Limit()/2)}}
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

func (s *sheet) load(run *engine.Run, parts archive, name string) error {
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
