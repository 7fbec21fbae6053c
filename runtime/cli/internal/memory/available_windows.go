package memory

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func available() int64 {
	// Invariant: the call writes one 64-bit number through the pointer, and does not keep it.
	var kibibytes uint64
	installed := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetPhysicallyInstalledSystemMemory")
	if ok, _, _ := installed.Call(uintptr(unsafe.Pointer(&kibibytes))); ok == 0 {
		return 0
	}
	return int64(kibibytes) << 10
}
