package xlsx

import "strings"

// numberFormat is what a number format says about the meaning of a number.
type numberFormat struct {
	shows shows
	// digits is the width to which a format such as 00000 pads a code.
	digits uint8
}

type shows uint8

const (
	asNumber shows = iota
	asDate
	// asClock is a time of day, and asDuration a time that may be over 24 hours.
	asClock
	asDuration
)

// stylesPart is what matters of styles.xml.
type stylesPart struct {
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

// formats returns the number format of each style.
func (p *stylesPart) formats() []numberFormat {
	declared := map[int]numberFormat{}
	for _, format := range p.Formats {
		declared[format.ID] = parseNumberFormat(format.Code)
	}
	formats := make([]numberFormat, len(p.Styles))
	for i, style := range p.Styles {
		var found bool
		formats[i], found = declared[style.Format]
		if !found {
			formats[i].shows = builtIn(style.Format)
		}
	}
	return formats
}

// builtIn knows the formats that a workbook need not spell out, with those of East Asian and Thai editions.
func builtIn(id int) shows {
	switch {
	case id == 46, id == 79:
		return asDuration
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return asClock
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return asDate
	}
	return asNumber
}

// codeMarks drops what parts the digits of a code, as in 000\-00\-0000. A bare point would be a decimal mark.
var codeMarks = strings.NewReplacer(`\-`, "", `\ `, "", `\.`, "", `\/`, "", `"-"`, "", `"."`, "", "-", "", " ", "")

func parseNumberFormat(code string) numberFormat {
	if zeros := codeMarks.Replace(code); len(zeros) > 1 && len(zeros) <= 30 && strings.Trim(zeros, "0") == "" {
		return numberFormat{digits: uint8(len(zeros))}
	}
	// Keep the symbols of the first section, without its literals, colours and locale.
	var symbols []byte
	for rest := strings.ToLower(code); rest != "" && rest[0] != ';'; {
		c := rest[0]
		rest = rest[1:]
		switch c {
		case '"':
			_, rest, _ = strings.Cut(rest, `"`)
		case '\\', '_', '*':
			rest = rest[min(1, len(rest)):]
		case '[':
			var inside string
			inside, rest, _ = strings.Cut(rest, "]")
			if inside != "" && strings.Trim(inside, "hms") == "" {
				return numberFormat{shows: asDuration}
			}
		default:
			symbols = append(symbols, c)
		}
	}
	// Only a decimal place of a second is a digit in a date, so the letters after any other are a unit.
	text, _, _ := strings.Cut(string(symbols), "s.0")
	switch clock := strings.ContainsAny(string(symbols), "hs"); {
	case strings.ContainsAny(text, "0#?"), strings.Contains(text, "general"):
		return numberFormat{}
	case strings.ContainsAny(text, "dy"), !clock && strings.Contains(text, "m"):
		return numberFormat{shows: asDate}
	case clock:
		return numberFormat{shows: asClock}
	}
	return numberFormat{}
}
