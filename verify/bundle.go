package verify

import (
	"context"
	"errors"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
)

// The reasons for which a tab refuses a bundle.
const (
	// NotSelfContained means that the bundle imports something, so no tab can load it.
	NotSelfContained = "not-self-contained"
	// UnreadableModule means that the bundle does not load.
	UnreadableModule = "unreadable-module"
	// NotAProcessor means that the bundle loads, and makes no processor.
	NotAProcessor = "not-a-processor"
)

// ReadBundle returns a bundle's code. It checks the hash of the very bytes: a tab inflates none.
func ReadBundle(ctx context.Context, body Body) ([]byte, error) {
	file, err := body.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	code, err := io.ReadAll(io.LimitReader(file, bundle.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(code) > bundle.MaxSize {
		return nil, format.Refuse(format.TooLarge, "the bundle is larger than %d MiB", bundle.MaxSize>>20)
	}
	if err := checkHash(identity.Processor(code), body.ContentHash); err != nil {
		return nil, err
	}
	return code, nil
}

// Entities evaluates a bundle, in a sandbox, and returns what its processor declares.
func Entities(ctx context.Context, code []byte) ([]snapshot.Declaration, error) {
	text, err := bundle.Entities(ctx, code)
	var entities []snapshot.Declaration
	if err == nil {
		entities, err = snapshot.ParseEntities(text)
	}
	if err == nil || ctx.Err() != nil {
		return entities, context.Cause(ctx)
	}
	reason := NotAProcessor
	if _, ok := errors.AsType[*bundle.ImportError](err); ok {
		reason = NotSelfContained
	} else if errors.Is(err, bundle.ErrUnreadable) {
		reason = UnreadableModule
	}
	return nil, format.Refuse(reason, "a tab cannot use the bundle: %v", err)
}
