package driver

import "golang.org/x/sys/unix"

// gather reports whether gatherBytes have come before a pause. If not, the system tells of each byte again, so the
// read that follows never waits for more than one.
func (g *gatherer) gather() (gathered bool) {
	raw, err := g.conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) { // a closed connection shows in the read
		if !g.raised && unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, gatherBytes) != nil {
			return
		}
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, pauseMillis)
		if gathered = ready > 0; !gathered {
			_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, 1) // it has just taken another
		}
		g.raised = gathered
	})
	return gathered
}
