//go:build !linux

package outputs

import "os"

func startWriteback(*os.File, int64, int64) {}
