package cli

import (
	"errors"
	"strings"
	"unicode"
)

// ParseParams reads the values of -p flags.
func ParseParams(lists []string) (map[string]string, error) {
	o := options{params: map[string]string{}}
	for _, list := range lists {
		if err := o.setParams(list); err != nil {
			return nil, err
		}
	}
	return o.params, nil
}

// setParams reads name=value, or a list of such pairs with commas between. A comma that no name= follows is part of
// a value, and so is everything in a value that stands in double quotes.
func (o *options) setParams(list string) error {
	for {
		name, rest, ok := strings.Cut(list, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return errors.New("write it as name=value")
		}
		if o.params[name], list = cutValue(rest); list == "" {
			return nil
		}
	}
}

func cutValue(text string) (value, nextPair string) {
	inner, quoted := strings.CutPrefix(text, `"`)
	if quoted {
		value, rest, closed := strings.Cut(inner, `"`)
		if closed && (rest == "" || startsPair(rest)) {
			return value, strings.TrimPrefix(rest, ",")
		}
	}
	for i := range text {
		if startsPair(text[i:]) {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func startsPair(text string) bool {
	rest, comma := strings.CutPrefix(text, ",")
	if !comma {
		return false
	}
	rest = strings.TrimLeft(rest, " ")
	end := strings.IndexFunc(rest, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
	return end > 0 && rest[end] == '='
}
