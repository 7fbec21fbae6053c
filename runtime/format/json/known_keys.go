package json

import "github.com/sluice-etl/sluice/runtime/value"

const nullWord = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24

// parseKnownKeys is the fast path of object. From the brace or comma at an offset, it takes members for as long as
// the key is the one guessed and the value is a plain string, a plain number or null. It returns the offset of the next
// comma or brace, and the next guess. It calls nothing, so that its state stays in registers.
func (p *parser) parseKnownKeys(at int, guess **member) (int, **member) {
	text := p.text
	for m := *guess; m != nil; m = m.next {
		start := at + 1 + len(m.lead)
		if start >= len(text) ||
			wordAt(text, at+1)&m.masks[0] != m.words[0] || wordAt(text, at+9)&m.masks[1] != m.words[1] {
			break
		}
		for i := 16; i < len(m.lead); i += 8 {
			i = min(i, len(m.lead)-8)
			if wordAt(text, at+1+i) != wordAt(value.View(m.lead), i) {
				return at, guess
			}
		}

		end := start
		var v span
		switch first := byteAt(text, start); {
		case first == '"':
			end = plainEnd(text, start+1)
			if byteAt(text, end) != '"' {
				return at, guess
			}
			v, end = span{int32(start + 1), int32(end), plainString}, end+1
		case uint32(wordAt(text, start)) == nullWord:
			v, end = span{int32(start), int32(start + len("null")), null}, start+len("null")
		default:
			if first == '-' {
				end++
			}
			digits := end
			end = digitsEnd(text, digits)
			if end == digits || byteAt(text, digits) == '0' && end > digits+1 {
				return at, guess
			}
			if byteAt(text, end) == '.' && byteAt(text, end+1)-'0' <= 9 {
				end = digitsEnd(text, end+1)
			}
			v = span{int32(start), int32(end), number}
		}

		after := byteAt(text, end)
		if end >= len(text) || after != ',' && after != '}' || p.values[m.slot].kind != absent && m.slot != unwanted {
			break
		}
		p.values[m.slot], at, guess = v, end, &m.next
		if after == '}' {
			break
		}
	}
	return at, guess
}
