// Package iban checks international bank account numbers.
package iban

import "errors"

// Valid reports whether the check digits of an IBAN are right. Spaces are ignored.
func Valid(s string) (bool, error) {
	if len(s) < 5 {
		return false, errors.New("it is too short")
	}
	rest := 0
	for i := range len(s) {
		switch c := int(s[(i+4)%len(s)]); { // the first four characters count last
		case '0' <= c && c <= '9':
			rest = (rest*10 + c - '0') % 97
		case 'A' <= c && c <= 'Z':
			rest = (rest*100 + c - 'A' + 10) % 97
		case c != ' ':
			return false, errors.New("it may hold only capitals and digits")
		}
	}
	return rest == 1, nil
}

// Parts is an IBAN taken apart.
type Parts struct{ Country, Account string }

// Split takes a valid IBAN apart.
func Split(s string) Parts { return Parts{Country: s[:2], Account: s[4:]} }
