package outputs_test

import (
	"bytes"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheAccessListIsKept(t *testing.T) {
	const name = "system.posix_acl_access"
	// The owner may write and the user 1234 read. The mode then shows read for the group, which may do nothing.
	list := []byte("\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff")
	old("out.csv").enter(t)
	if err := unix.Setxattr("out.csv", name, list, 0); err != nil {
		t.Skip("the file system has no access lists:", err)
	}
	job{path: "out.csv"}.run(t, "")
	got := make([]byte, len(list))
	if _, err := unix.Getxattr("out.csv", name, got); err != nil || !bytes.Equal(got, list) {
		t.Errorf("the list is %q, %v", got, err)
	}
}
