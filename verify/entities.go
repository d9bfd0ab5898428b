package verify

import (
	"context"
	"errors"

	"github.com/efgit/efgit/format"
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
