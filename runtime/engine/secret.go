package engine

import (
	"fmt"
	"os"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// fileSuffix makes, of a secret's variable, the variable that names a file.
const fileSuffix = "_FILE"

// secretFromFile reads a secret without the line end that editors add.
func (r *Run) secretFromFile(p spec.Param) (text string, given bool, err error) {
	path, given := r.Getenv(p.Env + fileSuffix)
	if !given {
		return "", false, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", false, fmt.Errorf("parameter %q is to come from the file that %s%s names: %w", p.Name, p.Env, fileSuffix, err)
	}
	return strings.TrimRight(string(content), "\r\n"), true, nil
}
