// Package bundle evaluates a processor bundle to learn its entities, which are
// stored nowhere else. The bundle is someone's code, so it runs in QuickJS with
// no files, no network, and caps on time and memory.
package bundle

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"modernc.org/quickjs"
)

// The caps on one evaluation. A real bundle takes tens of milliseconds and a few megabytes.
const (
	MaxSize   = 64 << 20
	maxTime   = 10 * time.Second
	maxMemory = 256 << 20
)

// The ways in which a bundle without imports can be of no use.
var (
	ErrUnreadable   = errors.New("it does not load as a module")
	ErrNotProcessor = errors.New("it is not a processor")
)

// An ImportError reports a bundle that still imports something, which no tab could load.
type ImportError struct{ Name string }

func (e *ImportError) Error() string {
	return fmt.Sprintf("it imports %q, which no tab could load", e.Name)
}

// host loads the bundle, and reports.
//
//go:embed host.js
var host string

// Entities returns the JSON of the entities of the processor that code creates.
func Entities(ctx context.Context, code []byte) ([]byte, error) {
	return entities(ctx, code, maxTime)
}

func entities(ctx context.Context, code []byte, limit time.Duration) ([]byte, error) {
	if len(code) > MaxSize {
		return nil, fmt.Errorf("%w: it is larger than %d MiB", ErrUnreadable, MaxSize>>20)
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go afterProcessorTime(ctx, limit, func() {
		cancel(fmt.Errorf("%w: it was still running after %s of processor time", ErrUnreadable, limit))
	})
	e := &evaluation{code: code}
	done := make(chan error, 1)
	go func() {
		defer vm.Close()
		done <- e.run(ctx, vm)
	}()
	select {
	case err := <-done:
		return e.entities, err
	case <-ctx.Done():
		// Some built-ins never look for an interrupt, so the goroutine is not waited for.
		vm.Interrupt()
		return nil, context.Cause(ctx)
	}
}

// afterProcessorTime calls expire once this process has computed for so long. Waiting for a busy machine does not count.
func afterProcessorTime(ctx context.Context, limit time.Duration, expire func()) {
	start := processorTime()
	for processorTime()-start < limit {
		select {
		case <-ctx.Done():
			return
		case <-time.After(limit / 10):
		}
	}
	expire()
}

type evaluation struct {
	code     []byte
	imported string // the first module that it asked for

	// host.js reports one of these.
	entities []byte
	err      error
}

const moduleName = "efgit:bundle"

func (e *evaluation) run(ctx context.Context, vm *quickjs.VM) error {
	vm.SetMemoryLimit(maxMemory)
	vm.SetModuleLoader(e.load, func(_ *quickjs.VM, _, name string) (string, error) { return name, nil })
	if err := errors.Join(defineWorker(vm), vm.RegisterFunc("efgitReport", e.report, false)); err != nil {
		return err
	}
	if name := importInCode(vm, e.code); name != "" {
		return &ImportError{name}
	}
	err := e.evaluate(ctx, vm)
	switch {
	case e.entities != nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case e.imported != "":
		return &ImportError{e.imported}
	case e.err != nil:
		return e.err
	}
	return fmt.Errorf("%w: %w", ErrUnreadable, err)
}

// evaluate runs the event loop until host.js has reported.
func (e *evaluation) evaluate(ctx context.Context, vm *quickjs.VM) error {
	if _, err := vm.Eval(host, quickjs.EvalModule); err != nil {
		return err
	}
	for ctx.Err() == nil {
		if _, err := vm.ExecutePendingJobs(); err != nil || e.entities != nil || e.err != nil {
			return err
		}
		ran, err := vm.Call("efgitRunTimer")
		if err != nil {
			return err
		}
		if ran != true {
			return errors.New("it awaits something that never happens")
		}
	}
	return ctx.Err()
}

// load refuses every module but the bundle. As in a tab, a bundle may catch that and go on.
func (e *evaluation) load(_ *quickjs.VM, name string) (string, error) {
	if name == moduleName {
		return string(e.code), nil
	}
	e.imported = cmp.Or(e.imported, name)
	return "", &ImportError{name}
}

// report takes the outcome from host.js.
func (e *evaluation) report(outcome, text string) {
	switch outcome {
	case "entities":
		e.entities = []byte(text)
	case "unreadable":
		e.err = fmt.Errorf("%w: %.500s", ErrUnreadable, text)
	default:
		e.err = fmt.Errorf("%w: %.500s", ErrNotProcessor, text)
	}
}
