package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// styles lists the formats of a book's cells. Workers need the number of each before the library has made a file.
type styles struct{ codes []string }

// The styles that every workbook starts with.
const (
	generalStyle = iota
	leftHeader
	rightHeader
	// besideButton is at the right too, but leaves room for the button of a filter.
	besideButton
	firstFormat
)

func (s *styles) number(code string) int {
	if code == "" {
		return generalStyle
	}
	if !slices.Contains(s.codes, code) {
		s.codes = append(s.codes, code)
	}
	return firstFormat + slices.Index(s.codes, code)
}

func (s *styles) declare(workbook *excelize.File) error {
	var all []*excelize.Style
	sides := []excelize.Alignment{{Horizontal: "left"}, {Horizontal: "right"}, {Horizontal: "right", Indent: 2}}
	for _, side := range sides {
		all = append(all, &excelize.Style{
			Font:      &excelize.Font{Bold: true, Family: "Calibri", Size: 11, ColorTheme: new(1)},
			Alignment: &side,
			Border:    []excelize.Border{{Type: "bottom", Style: 1, Color: "808080"}},
		})
	}
	for i := range s.codes {
		all = append(all, &excelize.Style{CustomNumFmt: &s.codes[i]})
	}
	for i, style := range all {
		if number, err := workbook.NewStyle(style); err != nil || number != leftHeader+i {
			return errors.Join(fmt.Errorf("a workbook's style %d has got the number %d", leftHeader+i, number), err)
		}
	}
	return nil
}

// parts takes the members of a zip file from the library, in place of that file.
type parts map[string]*bytes.Buffer

func (p parts) Create(name string) (io.Writer, error) {
	p[name] = new(bytes.Buffer)
	return p[name], nil
}

func (parts) AddFS(fs.FS) error { return errors.ErrUnsupported }
func (parts) Close() error      { return nil }

// outline has the library make a file's workbook, with all but the rows.
func (b *book) outline(f *file) (parts, error) {
	workbook, made := excelize.NewFile(), parts{}
	defer workbook.Close()
	workbook.SetZipWriter(func(io.Writer) excelize.ZipWriter { return made })
	err := errors.Join(
		workbook.SetSheetName(workbook.GetSheetName(0), b.writers[0].name),
		workbook.SetDocProps(&excelize.DocProperties{Creator: "Sluice"}),
		b.styles.declare(workbook))
	for _, w := range b.writers {
		var rows int64
		if s := f.sheets[w]; s != nil {
			rows = s.rows
		}
		err = errors.Join(err, w.addSheet(workbook, rows))
	}
	return made, errors.Join(err, workbook.Write(io.Discard))
}

func (w *Writer) addSheet(workbook *excelize.File, rows int64) error {
	area := fmt.Sprintf("A1:%s%d", w.columns[len(w.columns)-1].letters, rows+1)
	_, err := workbook.NewSheet(w.name)
	err = errors.Join(err, workbook.SetSheetDimension(w.name, area), workbook.SetPanes(w.name, &excelize.Panes{
		Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft",
		Selection: []excelize.Selection{{Pane: "bottomLeft", ActiveCell: "A2", SQRef: "A2"}},
	}))
	if err != nil || !w.options.Filter {
		return err
	}
	if err := workbook.AutoFilter(w.name, area, nil); err != nil {
		return err
	}
	// The library names the filter's range, and may not double an apostrophe in the name of its sheet.
	names := workbook.WorkBook.DefinedNames.DefinedName
	named := &names[len(names)-1].Data
	*named = "'" + strings.ReplaceAll(w.name, "'", "''") + "'" + (*named)[strings.LastIndexByte(*named, '!'):]
	return nil
}

// around returns the XML before and after a sheet's rows, given the library's empty sheet. The widths are put in
// here, since the library takes a time for them that grows with the square of their number.
func (w *Writer) around(empty []byte) (before, after []byte, err error) {
	const opening, closing = "<sheetData>", "</sheetData>"
	start, end, found := bytes.Cut(empty, []byte(opening+closing))
	if !found {
		return nil, nil, errors.New("a new sheet has no place for rows")
	}
	widths, err := w.widths()
	if err != nil {
		return nil, nil, err
	}
	before = append(slices.Clip(start), "<cols>"...)
	for k, width := range widths {
		before = fmt.Appendf(before, `<col min="%d" max="%[1]d" width="%g" customWidth="1"/>`, k+1, width)
	}
	before, _ = appendNumbered(append(before, "</cols>"+opening...), w.header(), 1)
	return before, append([]byte(closing), end...), nil
}

// header sets each name over its values.
func (w *Writer) header() []byte {
	row := []byte(startOfRow)
	for _, c := range w.columns {
		style := rightHeader
		if c.Type.Kind == spec.String || c.Type.Kind == spec.Bool {
			style = leftHeader
		} else if w.options.Filter {
			style = besideButton
		}
		row, _ = appendText(append(row, c.startOf(style, spec.String)...), c.Name)
		row = append(row, endOfText...)
	}
	return append(row, endOfRow...)
}
