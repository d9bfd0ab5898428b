package verify

import (
	"context"
	"io"
)

// Piped returns a function that runs write anew at each call, and reads what it writes.
// An error of write ends the reading. Close returns once write has returned.
func Piped(write func(context.Context, io.Writer) error) func(context.Context) (io.ReadCloser, error) {
	return func(ctx context.Context) (io.ReadCloser, error) {
		ctx, cancel := context.WithCancel(ctx)
		r, w := io.Pipe()
		done := make(chan struct{})
		go func() {
			defer close(done)
			w.CloseWithError(write(ctx, w))
		}()
		return pipeReader{r, cancel, done}, nil
	}
}

type pipeReader struct {
	*io.PipeReader
	cancel context.CancelFunc
	done   <-chan struct{}
}

func (r pipeReader) Close() error {
	err := r.PipeReader.Close()
	r.cancel()
	<-r.done
	return err
}
