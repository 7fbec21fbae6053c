package mysql

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// Even in strict mode, the server takes some texts for other values. These checks let through only those that it keeps.

// checkYear refuses the numbers that the server would take for a year of two digits, or refuse itself.
func checkYear(text string) *driver.Misfit {
	if year := driver.Number(text); year != 0 && year < 1901 {
		return driver.OutOfRange
	}
	return nil
}

var padded = &driver.Misfit{Code: driver.BadData, Problem: "would be filled up with zeros by"}

func checkLength(size int) func(string) *driver.Misfit {
	return func(bytes string) *driver.Misfit {
		if len(bytes) < size {
			return padded
		}
		return nil
	}
}

var (
	quotedMember = regexp.MustCompile(`'((?:[^'\\]|''|\\.)*)'`)
	unescape     = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	// lostInCatalogue is what the catalogue shows as a question mark.
	lostInCatalogue = regexp.MustCompile(`[\x{10000}-\x{10FFFF}]`)
)

// checkMembers is for an ENUM or a SET, which would take a number for a place, and ignore case and accents.
func checkMembers(declared string, several bool) func(string) *driver.Misfit {
	members := map[string]bool{}
	for _, m := range quotedMember.FindAllStringSubmatch(declared, -1) {
		members[unescape.Replace(m[1])] = true
	}
	foreign := func(text string) bool { return !members[text] && !members[lostInCatalogue.ReplaceAllString(text, "?")] }
	return func(text string) *driver.Misfit {
		if several && text != "" && slices.ContainsFunc(strings.Split(text, ","), foreign) ||
			!several && foreign(text) {
			return driver.Altered
		}
		return nil
	}
}

// timeOfDay also takes a timestamp that was read without a date, and so is on the first day of 1970.
var timeOfDay = regexp.MustCompile(`^(?:1970-01-01 |-?(?:\d+ )?)\d+:\d\d?(?::\d\d?(?:\.(\d*?)0*)?)?$`)

var notTime = &driver.Misfit{Code: "22007", Problem: "is not spelled as hours:minutes:seconds, for"}

func checkTime(places int) func(string) *driver.Misfit {
	return func(text string) *driver.Misfit {
		switch found := timeOfDay.FindStringSubmatch(strings.TrimSpace(text)); {
		case found == nil:
			return notTime
		case len(found[1]) > places:
			return driver.Rounded
		}
		return nil
	}
}

// longNumber finds the numbers that a float may not hold, and some text that is none.
var longNumber = regexp.MustCompile(`[\d.]{16}|\d[eE][-+]?\d{3}`)

// checkJSON is for MySQL's own JSON, which keeps a number as a whole one of 64 bits or else as a float.
func checkJSON(text string) *driver.Misfit {
	if m := driver.CheckJSONKeys(text); m != nil || !longNumber.MatchString(text) {
		return m
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if n, isNumber := token.(json.Number); isNumber && !survives(string(n)) {
			return driver.Rounded
		}
	}
	return nil // if it is malformed, the server says so
}

func survives(number string) bool {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return true
	}
	if _, err := strconv.ParseUint(number, 10, 64); err == nil {
		return true
	}
	f, err := strconv.ParseFloat(number, 64)
	if digits, _, _ := strings.Cut(strings.ToLower(number), "e"); err != nil || f == 0 {
		return !strings.ContainsAny(digits, "123456789")
	}
	given, _ := new(big.Rat).SetString(number)
	kept, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return given != nil && given.Cmp(kept) == 0
}
