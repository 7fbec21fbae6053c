//go:build !linux

package outputs

import "os"

// inheritAccessList does nothing, since only Linux lets a list change what the mode means.
func inheritAccessList(*os.File, string) {}

func startWriteback(*os.File, int64, int64) {}
