package formula

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Literal reads a value that is written in a Hop file, and returns it in the spelling that Sluice reads by default.
// An empty text gives an empty one.
func Literal(text string, t Type) (string, error) {
	if t.Kind == String {
		return text, nil
	}
	text = strings.TrimSpace(text)
	switch {
	case text == "" || text == "NaN":
		return "", nil
	case t.Kind == Bool:
		return strconv.FormatBool(slices.Contains([]string{"Y", "YES", "TRUE", "1"}, strings.ToUpper(text))), nil
	case t.Kind.IsTime():
		return timeLiteral(text, t)
	}
	return numberLiteral(text, t)
}

// Constant returns the expression for a value as [Literal] writes it.
func Constant(literal string, t Type) string {
	switch {
	case t.Kind == String:
		return Text(literal)
	case literal == "":
		return t.Cast(Null, "")
	case t.Kind.IsTime() || strings.Contains(literal, "E"):
		return t.Cast(Text(literal), "")
	case t.Kind == Decimal && !strings.Contains(literal, "."):
		return literal + ".0"
	case t.Kind == Float && !strings.Contains(literal, ".") && len(literal) > 18:
		return Call("float", literal+".0")
	case t.Kind == Float:
		return Call("float", literal)
	}
	return literal
}

var number = regexp.MustCompile(`^(-?)0*([0-9]*)(?:\.([0-9]*))?(E[-+]?[0-9]+)?$`)

func numberLiteral(text string, t Type) (string, error) {
	bare := strings.TrimFunc(text, func(r rune) bool {
		isDecoration := strings.ContainsRune(t.Mask, r) || unicode.Is(unicode.Sc, r) || r == ' '
		return isDecoration && !unicode.IsDigit(r) && !strings.ContainsRune("-.,", r)
	})
	if strings.HasPrefix(text, "(") && !strings.HasPrefix(bare, "(") {
		bare = "-" + bare
	}
	if grouping := t.GroupingMark(); grouping != "" {
		bare = strings.ReplaceAll(bare, grouping, "")
	}
	parts := number.FindStringSubmatch(strings.ToUpper(strings.Replace(bare, t.DecimalMark(), ".", 1)))
	if parts == nil || !strings.ContainsAny(bare, "0123456789") {
		return "", fmt.Errorf("%q is not a number", text)
	}
	sign, whole, fraction, exponent := parts[1], cmp.Or(parts[2], "0"), parts[3], parts[4]
	if strings.HasSuffix(text, "%") && exponent == "" {
		exponent = "E-2"
	}
	if fraction == "" || t.Kind == Int && exponent == "" {
		return sign + whole + exponent, nil
	}
	return sign + whole + "." + fraction + exponent, nil
}

// maskPart matches one part of a date mask: quoted text, a field, or any other character.
var maskPart = regexp.MustCompile(`(?s)'[^']*'|y+|Y+|M+|d+|D+|H+|h+|k+|K+|m+|s+|S+|a+|E+|Z+|X+|z+|.`)

func hasTimeOfDay(mask string) bool {
	return slices.ContainsFunc(maskPart.FindAllString(mask, -1),
		func(part string) bool { return strings.ContainsAny(part[:1], "HhkKmsS") })
}

func timeLiteral(text string, t Type) (string, error) {
	masks := []string{t.Mask}
	if t.Mask == "" {
		masks = []string{"yyyy-MM-dd HH:mm:ss.SSSSSSSSS", "yyyy-MM-dd HH:mm:ss", "yyyy/MM/dd HH:mm:ss.SSSSSSSSS"}
	}
	for _, mask := range masks {
		instant, ok := parseTime(text, mask)
		switch {
		case ok && t.Kind == Date:
			return instant.Format(time.DateOnly), nil
		case ok:
			return instant.UTC().Format("2006-01-02 15:04:05.999999"), nil
		}
	}
	return "", fmt.Errorf("%q is not a date spelled %s", text, masks[0])
}

var (
	leadingDigits = regexp.MustCompile(`^ *[0-9]{1,9}`)
	leadingWord   = regexp.MustCompile(`^\pL+`)
	leadingZone   = regexp.MustCompile(`^(?:(?:GMT|UTC)?([-+][0-9]{2}):?([0-9]{2})?|Z|GMT|UTC)`)
)

// parseTime follows Java: the number of digits is free unless two fields touch, and trailing text is ignored.
func parseTime(text, mask string) (time.Time, bool) {
	fields := map[byte]int{'y': 1970, 'M': 1, 'd': 1}
	parts := maskPart.FindAllString(mask, -1)
	for i, part := range parts {
		var taken string
		switch letter := part[0]; {
		case letter == 'E' || letter == 'a' || letter == 'M' && len(part) > 2:
			taken = leadingWord.FindString(text)
			fields[letter] = meaningOf(taken)
		case strings.IndexByte("ZXz", letter) >= 0:
			taken, fields['Z'] = readZone(text)
		case isNumeric(part):
			taken = leadingDigits.FindString(text)
			if i+1 < len(parts) && isNumeric(parts[i+1]) {
				taken = taken[:min(len(taken), len(part))]
			}
			storeNumber(fields, part, strings.TrimSpace(taken))
		default:
			if literal := strings.Trim(part, "'"); strings.HasPrefix(text, literal) {
				taken = literal
			}
		}
		if taken == "" {
			return time.Time{}, false
		}
		text = text[len(taken):]
	}
	instant := time.Date(fields['y'], time.Month(fields['M']), fields['d'], fields['H']+fields['a'],
		fields['m'], fields['s'], fields['S'], time.FixedZone("", fields['Z']))
	valid := int(instant.Month()) == fields['M'] && instant.Day() == fields['d'] && instant.Minute() == fields['m']
	return instant.AddDate(0, 0, max(fields['D']-1, 0)), valid
}

func isNumeric(part string) bool {
	return strings.IndexByte("yYdDHhkKmsS", part[0]) >= 0 || part == "M" || part == "MM"
}

func storeNumber(fields map[byte]int, part, digits string) {
	n, _ := strconv.Atoi(digits) // no digits at all are the caller's to refuse
	switch letter := part[0]; {
	case (letter == 'y' || letter == 'Y') && len(part) <= 2 && len(digits) == 2:
		fields['y'] = 1950 + (n+50)%100
	case letter == 'Y':
		fields['y'] = n
	case letter == 'h' || letter == 'K':
		fields['H'] = n % 12
	case letter == 'k':
		fields['H'] = n % 24
	case letter == 'S' && len(part) > 3:
		fields['S'], _ = strconv.Atoi((digits + "000000000")[:9])
	case letter == 'S':
		fields['S'] = n % 1000 * int(time.Millisecond)
	default:
		fields[letter] = n
	}
}

// meaningOf returns the number of a month, or the hours that PM adds.
func meaningOf(word string) int {
	if strings.EqualFold(word, "PM") {
		return 12
	}
	for month := time.January; month <= time.December; month++ {
		if strings.EqualFold(word, month.String()) || strings.EqualFold(word, month.String()[:3]) {
			return int(month)
		}
	}
	return 0
}

func readZone(text string) (taken string, seconds int) {
	match := leadingZone.FindStringSubmatch(text)
	if match == nil {
		return "", 0
	}
	offset, _ := time.ParseDuration(match[1] + "h0" + match[2] + "m") // a zone without digits is UTC
	return match[0], int(offset.Seconds())
}
