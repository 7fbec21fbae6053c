package json

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// leaf is a value that is not an object. A string has been unescaped.
type leaf struct {
	path, text string
	kind       kind
}

// leavesOf returns the values of a sound record, up to one more than the limit of columns.
func leavesOf(record string) (leaves []leaf) {
	p := newParser(newPaths(nil))
	p.text = record
	var walk func(at int, prefix string) int
	walk = func(at int, prefix string) int {
		for at = p.space(at + 1); p.peek(at) == '"' && len(leaves) <= inputs.MaxColumns; {
			end, _ := p.string(at)
			path, _ := appendUnescaped([]byte(prefix), record[at+1:end-1])
			at = p.space(p.space(end) + 1)
			if record[at] == '{' {
				if p.peek(p.space(at+1)) == '}' { // like a null, it is a column unless another record has keys in it
					leaves = append(leaves, leaf{path: string(path), kind: null})
				}
				at = walk(at, string(path)+".")
			} else {
				at = p.value(at, p.unlisted, 0)
				leaves = append(leaves, newLeaf(string(path), record, p.values[unwanted]))
			}
			at = p.space(at)
			if p.peek(at) == ',' {
				at = p.space(at + 1)
			}
		}
		return at + 1
	}
	walk(0, "")
	return leaves
}

func newLeaf(path, record string, v span) leaf {
	text := record[v.start:v.end]
	if v.kind == escapedString {
		unescaped, _ := appendUnescaped(nil, text)
		return leaf{path: path, text: string(unescaped), kind: plainString}
	}
	return leaf{path: path, text: strings.Clone(text), kind: v.kind}
}
