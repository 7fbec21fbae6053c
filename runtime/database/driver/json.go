package driver

import (
	"encoding/json"
	"strings"
)

var keyTwice = &Misfit{Code: BadData, Problem: "has an object with a key twice, and would lose one in"}

// CheckJSONKeys is for a type that keeps only the last member of each name. It leaves malformed text to the server.
func CheckJSONKeys(text string) *Misfit {
	type member struct {
		object int
		key    string
	}
	var (
		seen = map[member]struct{}{}
		open []int // where each object starts
		last string
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			start := i
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			last = text[start:min(i+1, len(text))]
		case c == '{':
			open = append(open, i)
		case len(open) == 0:
		case c == '}':
			open = open[:len(open)-1]
		case c == ':':
			m := member{open[len(open)-1], unquote(last)}
			if _, twice := seen[m]; twice {
				return keyTwice
			}
			seen[m] = struct{}{}
		}
	}
	return nil
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return strings.Trim(quoted, `"`)
	}
	var key string
	if json.Unmarshal([]byte(quoted), &key) != nil {
		return quoted
	}
	return key
}
