package xml

import (
	"bytes"
	"context"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// withScanner opens the first file of an input.
func withScanner(from spec.Input, symbols map[string]int, use func(file string, s *scanner) error) error {
	file, err := inputs.FirstOf(from)
	if err != nil {
		return err
	}
	stream, err := file.Open(context.Background(), os.Stdin)
	if err != nil {
		return err
	}
	defer stream.Close()
	text, err := textOf(file.Name(), stream, "")
	if err != nil {
		return err
	}
	return use(file.Name(), newScanner(text, usualRead, symbols))
}

// Add outlines up to so many bytes of a file, and returns its root element. It goes no further than broken markup.
func (o *Outline) Add(from spec.Input, size int64) (root *Element, err error) {
	o.open = nil
	err = withScanner(from, nil, func(file string, s *scanner) error {
		for s.wantsText = true; s.offset() < size; {
			t := s.next()
			switch {
			case t == startTag:
				if o.enter(s); len(o.open) == 1 {
					root = o.open[0]
				}
			case t == endTag:
				o.leaveTo(len(s.open))
			case t == characters:
				if e := o.open[len(o.open)-1]; e != nil && len(bytes.TrimLeft(s.text, spaces)) > 0 {
					e.HasText = true
				}
			case t == nothing:
			case root != nil:
				o.Partial = o.Partial || t != finished
				return nil
			case t == broken:
				return s.flaw.failure(file)
			default:
				return s.readFailure(file)
			}
		}
		o.Partial = true
		return nil
	})
	return root, err
}

// Sample returns the texts of the fields in up to a number of a file's rows, and whether those are all. A null is
// empty, and so is a value with a fault. Malformed rows are left out.
func Sample(options spec.ReadXML, rows int) (texts [][]string, whole bool, err error) {
	const mostBytes = 32 << 20
	st := settings{options: options}
	if st.paths, err = newPaths(options); err != nil {
		return nil, false, err
	}
	err = withScanner(options.Input, st.paths.symbols, func(file string, s *scanner) error {
		p := st.newParser(file, s)
		p.mostWaiting = math.MaxInt
		p.fill(rows, mostBytes, func() bool { return p.offset() > mostBytes })
		whole = p.done
		// The rows that still wait take what their parents have had so far. A trial run tells of any failure.
		for _, l := range slices.Backward(p.levels[:p.row.index]) {
			if !l.released {
				p.release(l)
			}
		}
		for p.hasBacklog && len(p.out.starts) < rows {
			p.drain()
		}
		for row := range p.out.starts {
			if found := st.paths.textsOf(p.out.at(row)); found != nil {
				texts = append(texts, found)
			}
		}
		return nil
	})
	return texts, whole, err
}

func (p *paths) textsOf(r record) []string {
	x, next := r.flaw()
	if x.state != absent {
		return nil
	}
	texts := make([]string, len(p.order))
	for _, k := range p.order {
		if x, next = r.cellAt(next); x.state == present {
			texts[k] = strings.TrimSpace(x.text)
		}
	}
	return texts
}
