package gitwire

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/efgit/efgit/internal/tool/failure"
)

// An ending is how a process ended before it had finished its answer.
type ending struct {
	error           // of starting it, or of reading from it
	words    string // from its standard error
	exitCode int
	started  bool
	greeted  bool // it sent an advertisement
}

// runProgram makes an exchange with ssh, or with git itself. The command has the watchdog's context, which is ctx.
func runProgram(ctx context.Context, from fmt.Stringer, cmd *exec.Cmd, dog watchdog, x exchange) error {
	var stderr boundedText
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // a ControlMaster or a hook's daemon keeps the pipes open
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return ending{error: err}
	}
	context.AfterFunc(ctx, func() { stdout.Close() }) // killing a shell may leave its ssh running

	greeted, err := converse(x, newPackets(from, io.TeeReader(stdout, dog)), stdin, dog)
	stalled := context.Cause(ctx)
	stdin.Close()
	const toExit = 3 * time.Second
	dog.timer.Reset(toExit)
	_ = cmd.Wait() // what was read and said tells more than this
	switch {
	case failure.Reason(err) != reasonUnreachable:
		return err
	case stalled != nil:
		return unreachable(from, stalled)
	}
	return ending{err, oneLine(string(stderr)), cmd.ProcessState.ExitCode(), true, greeted}
}

// converse makes one exchange over a connection that stays open, and reports whether the server greeted it.
func converse(x exchange, answer *packets, out io.WriteCloser, dog watchdog) (greeted bool, err error) {
	a, err := answer.advertisement(x.service)
	if err != nil {
		return false, err
	}
	body, err := x.request(a)
	if body == nil || err != nil {
		_, _ = io.WriteString(out, flush) // a courtesy: it spares the server's log an error
		return true, err
	}
	// The server may answer before it has read everything.
	sent := make(chan error)
	go func() { sent <- send(body, out, dog) }()
	err = x.reply(answer)
	out.Close()
	return true, cmp.Or(<-sent, err)
}

// send fails only if the request itself cannot be made. A failed write shows as a failed read, which says more.
func send(body requestBody, out io.WriteCloser, dog watchdog) error {
	w := bufio.NewWriter(io.MultiWriter(out, dog))
	err := body(w)
	if w.Flush() != nil || err == nil {
		return nil //nolint:nilerr // see above
	}
	out.Close() // or the server would wait for the rest
	return err
}

// A boundedText keeps the start of what is written to it.
type boundedText []byte

func (b *boundedText) Write(p []byte) (int, error) {
	if len(*b) < maxWords {
		*b = append(*b, p...)
	}
	return len(p), nil
}
