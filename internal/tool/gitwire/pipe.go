package gitwire

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// A program is a transport that starts a process for each request: ssh, or git itself.
type program interface {
	fmt.Stringer
	command(ctx context.Context, service string) *exec.Cmd
	// explain sorts the end of a process that did not finish its answer.
	explain(service string, e ending) error
}

// An ending is how a process ended.
type ending struct {
	err      error  // of starting it, or of reading from it
	words    string // from its standard error
	exitCode int
	started  bool
	greeted  bool // it sent an advertisement
}

func runProgram(ctx context.Context, p program, stallTime time.Duration, x exchange) error {
	ctx, dog, stop := watch(ctx, stallTime)
	defer stop()
	cmd := p.command(ctx, x.service)
	var stderr boundedText
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // a ControlMaster or a hook's daemon keeps the pipes open
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return p.explain(x.service, ending{err: err})
	}
	context.AfterFunc(ctx, func() { stdout.Close() }) // killing a shell may leave its ssh running

	greeted, err := converse(x, newPackets(p, dog.reader(stdout)), stdin, dog)
	stalled := context.Cause(ctx)
	stdin.Close()
	const toExit = 3 * time.Second
	dog.timer.Reset(toExit)
	_ = cmd.Wait() // what was read and said tells more than this
	switch {
	case reasonOf(err) != reasonUnreachable:
		return err
	case stalled != nil:
		return unreachable(p, stalled)
	}
	words := oneLine(stderr.text.String())
	return p.explain(x.service, ending{err, words, cmd.ProcessState.ExitCode(), true, greeted})
}

// converse makes one exchange over a connection that stays open, and reports whether the server greeted it.
func converse(x exchange, answer *packets, out io.WriteCloser, dog *watchdog) (greeted bool, err error) {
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
func send(body requestBody, out io.WriteCloser, dog *watchdog) error {
	w := &watchedWriter{out: out, dog: dog}
	err := body(w)
	if err == nil || w.failed {
		return nil
	}
	out.Close() // or the server would wait for the rest
	return err
}

// A boundedText keeps the start of what is written to it.
type boundedText struct{ text bytes.Buffer }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len() < maxWords {
		b.text.Write(p)
	}
	return len(p), nil
}
