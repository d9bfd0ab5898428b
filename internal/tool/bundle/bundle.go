// Package bundle evaluates a processor bundle to learn its entities, which are
// stored nowhere else. The bundle is someone's code, so it runs in QuickJS with
// no files, no network, and caps on time and memory.
package bundle

import (
	"context"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"time"

	"golang.org/x/text/encoding/unicode"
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

// host defines the globals that bundles touch as they load, loads one, and reports.
//
//go:embed host.js
var host string

// dynamicImport finds import("name"). A tab looks for it in the text, so one that is never run counts too.
var dynamicImport = regexp.MustCompile(`(?:^|[^\w$.])import\s*\(\s*(?:` + quotedName + `)\s*[,)]`)

// quotedName matches a string in each of JavaScript's three kinds of quotes.
const quotedName = `"([^"\n]+)"|'([^'\n]+)'|` + "`([^`$]+)`"

// Entities returns the JSON of the entities of the processor that code creates.
func Entities(ctx context.Context, code []byte) ([]byte, error) {
	return entities(ctx, code, maxTime)
}

func entities(ctx context.Context, code []byte, limit time.Duration) ([]byte, error) {
	if len(code) > MaxSize {
		return nil, fmt.Errorf("%w: it is larger than %d MiB", ErrUnreadable, MaxSize>>20)
	}
	if match := dynamicImport.FindSubmatch(code); match != nil {
		return nil, &ImportError{string(match[1]) + string(match[2]) + string(match[3])}
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	tooSlow := fmt.Errorf("%w: it was still running after %s", ErrUnreadable, limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, tooSlow)
	defer cancel()
	e := &evaluation{code: code}
	done := make(chan error, 1)
	go func() {
		defer vm.Close()
		done <- e.run(vm)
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

type evaluation struct {
	code     []byte
	entities []byte
	err      error // the first that was found
}

const moduleName = "efgit:bundle"

func (e *evaluation) run(vm *quickjs.VM) error {
	vm.SetMemoryLimit(maxMemory)
	vm.SetModuleLoader(e.load, func(_ *quickjs.VM, _, name string) (string, error) { return name, nil })
	err := errors.Join(vm.RegisterFunc("efgitDecode", decode, false), vm.RegisterFunc("efgitReport", e.report, false))
	if err != nil {
		return err
	}
	_, err = vm.Eval(host, quickjs.EvalModule)
	if err == nil {
		_, err = vm.ExecutePendingJobs()
	}
	switch {
	case e.err != nil || e.entities != nil:
		return e.err
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return fmt.Errorf("%w: it awaits something that never happens", ErrUnreadable)
}

func (e *evaluation) load(_ *quickjs.VM, name string) (string, error) {
	if name == moduleName {
		return string(e.code), nil
	}
	if e.err == nil {
		e.err = &ImportError{name}
	}
	return "", e.err
}

// report takes the outcome from host.js.
func (e *evaluation) report(outcome, text string) {
	switch {
	case e.err != nil:
		return // an import was refused, which is the cause of any outcome
	case outcome == "entities":
		e.entities = []byte(text)
	case outcome == "unreadable":
		e.err = fmt.Errorf("%w: %.500s", ErrUnreadable, text)
	default:
		e.err = fmt.Errorf("%w: %.500s", ErrNotProcessor, text)
	}
}

// decode is TextDecoder's work, on bytes in hex.
func decode(digits string) string {
	data, _ := hex.DecodeString(digits)
	text, _ := unicode.UTF8BOM.NewDecoder().Bytes(data) // it replaces what it cannot decode
	return string(text)
}
