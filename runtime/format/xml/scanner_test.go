package xml

import (
	"bytes"
	library "encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// tokens lists those of a document, with neighbouring texts as one.
type tokens []string

func (list *tokens) addText(text string) {
	if last := len(*list) - 1; strings.HasPrefix((*list)[last], `"`) {
		(*list)[last] += text
	} else if text != "" {
		*list = append(*list, `"`+text)
	}
}

// The library leaves the white space of attributes as it is.
var blanks = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")

func scanAll(text string, readSize int) (list tokens, problem string) {
	s := newScanner(strings.NewReader(text), readSize, nil)
	for s.wantsText = true; ; {
		t := s.next()
		for _, a := range s.attributes {
			if t == startTag && s.flaw == nil {
				s.flaw = a.flaw
			}
		}
		switch {
		case s.flaw != nil:
			return list, s.flaw.String()
		case t == stopped, t == finished && !s.sawRoot:
			return list, "cut short"
		case t == finished:
			return list, ""
		case t == startTag:
			tag := s.open[len(s.open)-1]
			list = append(list, fmt.Sprintf("<%s %s", tag.space, tag.local))
			for _, a := range s.attributes {
				list = append(list, fmt.Sprintf("@%s %s=%s", a.namespace(), a.local, blanks.Replace(string(a.value))))
			}
		case t == endTag:
			list = append(list, "/")
		case t == characters:
			list.addText(string(s.text))
		}
	}
}

func libraryTokens(text string) (list tokens, _ error) {
	d := library.NewDecoder(strings.NewReader(text))
	for depth := 0; ; {
		t, err := d.Token()
		if errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return list, err
		}
		switch t := t.(type) {
		case library.StartElement:
			depth, list = depth+1, append(list, fmt.Sprintf("<%s %s", t.Name.Space, t.Name.Local))
			for _, a := range t.Attr {
				if a.Name.Space != "xmlns" && a.Name != (library.Name{Local: "xmlns"}) {
					list = append(list, fmt.Sprintf("@%s %s=%s", a.Name.Space, a.Name.Local, blanks.Replace(a.Value)))
				}
			}
		case library.EndElement:
			depth, list = depth-1, append(list, "/")
		case library.CharData:
			if depth > 0 {
				list.addText(string(t))
			}
		}
	}
}

var (
	// The library lets these pass, though XML does not.
	onlyWeRefuse = regexp.MustCompile(`outside the root|second root|is there twice|is not declared by|lacks a space|` +
		`valid name|<! starts no|is no character`)
	// We check no comments or instructions, know the names of XML's fifth edition, and take a final \x1A.
	onlyLibraryRefuses = regexp.MustCompile(`not allowed in comments|after <\?|version|encoding|` +
		`invalid XML name|U\+001A`)
	// The library reads no declarations, and has a way of its own with odd namespaces and the end of an instruction.
	incomparable = regexp.MustCompile(`<!DOCTYPE|<\?>|xmlns:xml|:xmlns|<xmlns|=\s*["']xml(ns)?["']|1\.1|` +
		`xmlns[^=]*=\s*("[^"]*|'[^']*)[\t\r\n]`)
)

var documents = []string{
	`<?xml version="1.0"?><a x="1" y='&lt;"'>t<b/>u&#233;&#x20AC;<![CDATA[<&]]]]><!-- <c> --><?p <d> ?></a >`,
	"<a xmlns='u' xmlns:p='v'>\r\n<p:b p:x='1\r\n2' xml:lang='é'><c xmlns=''/>\r</p:b></a>\n",
	`<a>&b;</a>`, `<a>]]></a>`, `<a x=1/>`, `<a><b></a>`, `<a/><a/>`, "<a>\xFF\x01</a>", `<a x="<"/>`, `<a>&#0;</a>`,
	`<!DOCTYPE a [<!ENTITY e "x&f;"><!ENTITY f 'y'><!ATTLIST a x (p|q) "p" y CDATA #IMPLIED>]><a>&e;</a>`,
	`<averyverylongname another-long.name="0123456789abcdef"></averyverylongname>`,
}

func FuzzScanner(f *testing.F) {
	for _, text := range documents {
		f.Add(text, uint8(3))
	}
	f.Fuzz(compareScanners)
}

var scraps = strings.Split("< > / & ; # x \" ' = : ! ? - [ ] ]]> <![CDATA[ <!-- --> <? ?> <a> </a> <r> </r> <r/> </b> "+
	"&amp; &#9; &e; xmlns: é \xC3 \x00 \r \n \t", " ")

// damage puts a scrap in the place of up to two bytes.
func damage(r *rand.Rand, text string) string {
	at := r.IntN(len(text) + 1)
	return text[:at] + pick(r, pick(r, scraps...), pick(r, scraps...), " ", "") + text[min(at+r.IntN(3), len(text)):]
}

func TestDamagedDocuments(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		text := pick(r, documents...)
		for range 1 + r.IntN(2) {
			text = damage(r, text)
		}
		if compareScanners(t, text, uint8(r.IntN(9))); t.Failed() {
			t.Fatalf("in %q", text)
		}
	}
}

func compareScanners(t *testing.T, text string, readSize uint8) {
	got, problem := scanAll(text, len(text)+1)
	inPieces, itsProblem := scanAll(text, int(readSize)+1)
	if !slices.Equal(got, inPieces) || problem != itsProblem {
		t.Errorf("in pieces: %q, %q\nwhole: %q, %q", inPieces, itsProblem, got, problem)
	}
	if problem == "" && !utf8.ValidString(strings.Join(got, "")) {
		t.Errorf("not UTF-8: %q", got)
	}
	if incomparable.MatchString(text) {
		return
	}
	switch want, err := libraryTokens(text); {
	case problem == "" && err == nil:
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	case problem == "" && !onlyLibraryRefuses.MatchString(err.Error()):
		t.Errorf("the library refuses it: %v", err)
	case err == nil && want != nil && !onlyWeRefuse.MatchString(problem) && !strings.Contains(text, "<!"):
		t.Errorf("the library takes it, but %s", problem)
	}
}

func TestPlainUntil(t *testing.T) {
	for c := range 256 {
		for at := range 17 {
			buffer := append(bytes.Repeat([]byte("="), 17), "<.........."...)
			buffer[at] = byte(c)
			wantEnd, wantKind := 17, plain
			switch {
			case c == '<':
				wantEnd = at
			case c == '\r':
				wantKind = hasReturn
			case c == '&', c == ']', c > 127, c < ' ' && !isSpace(byte(c)):
				wantEnd, wantKind = at, odd
			}
			if end, kind := plainUntil(buffer, 0, '<'); end != wantEnd || kind != wantKind {
				t.Fatalf("%q: got %d, %d", buffer, end, kind)
			}
		}
	}
}

func TestManyNames(t *testing.T) {
	var text strings.Builder
	for i := range 3 * mostNames {
		fmt.Fprintf(&text, "<n%d a%d='' b=''></n%[1]d>", i, i)
	}
	if got, problem := scanAll("<a>"+text.String()+"</a>", usualRead); problem != "" || len(got) != 12*mostNames+2 {
		t.Fatal(len(got), problem)
	}
}
