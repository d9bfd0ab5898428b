//go:build unix

package gitwire

import (
	"os/exec"
	"syscall"
)

// letFinish keeps git from being killed while it holds a ref's lock, which would stop every later
// push. It gets a process group of its own, and a signal on which it removes its locks.
func letFinish(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
