// Package piped lets a reader take what a function writes, with no file between them.
package piped

import (
	"context"
	"io"
)

// Opener returns a function that runs write anew at each call, and reads what it writes.
// An error of write ends the reading. Close returns once write has returned.
func Opener(write func(context.Context, io.Writer) error) func(context.Context) (io.ReadCloser, error) {
	return func(ctx context.Context) (io.ReadCloser, error) {
		ctx, cancel := context.WithCancel(ctx)
		r, w := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			w.CloseWithError(write(ctx, w))
		}()
		return reader{r, cancel, done}, nil
	}
}

type reader struct {
	*io.PipeReader
	cancel context.CancelFunc
	done   <-chan struct{}
}

func (r reader) Close() error {
	err := r.PipeReader.Close()
	r.cancel()
	<-r.done
	return err
}
