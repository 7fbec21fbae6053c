package sqlite

import (
	"regexp"
	"strings"
)

// quotedOrComment finds a name in double quotes, and all that could hide one.
var quotedOrComment = regexp.MustCompile(`(?s)"(?:[^"]|"")*"|'[^']*'|--[^\n]*|/\*.*?\*/|\[[^\]]*\]|` + "`[^`]*`")

// strictNames puts names in backquotes. In double quotes, SQLite takes a mistyped name for a string. The setting
// against that would also break the views and triggers that rely on it.
func strictNames(sql string) string {
	return quotedOrComment.ReplaceAllStringFunc(sql, func(part string) string {
		if part[0] != '"' {
			return part
		}
		return "`" + strings.NewReplacer(`""`, `"`, "`", "``").Replace(part[1:len(part)-1]) + "`"
	})
}
