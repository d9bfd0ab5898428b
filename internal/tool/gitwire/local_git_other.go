//go:build !unix

package gitwire

import "os/exec"

// letFinish keeps git from being killed while it holds a ref's lock, which would stop every later
// push. With no signal to send, git has until cmd.WaitDelay to notice that its pipes are closed.
func letFinish(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return nil }
}
