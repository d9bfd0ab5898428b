package upkeep

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/publication"
)

// Pin keeps one of production's bodies on the site, and returns its content hash.
// The body is given by that hash, its first digits, or its name.
func Pin(
	ctx context.Context,
	b *gitlayout.Branch,
	body, note string,
) (contentHash string, w gitlayout.Written, err error) {
	w, err = actOnBody(ctx, b, body, func(d *gitlayout.Draft, start string) (_ []gitlayout.Commit, err error) {
		contentHash, err = findPresent(ctx, d.Tip, start)
		if err != nil {
			return nil, err
		}
		withdrawn, err := d.State.IsWithdrawn(index.Revision{ContentHash: contentHash})
		if err != nil {
			return nil, err
		}
		if withdrawn {
			b.Warn("%s: %s has been withdrawn as wrong, so no app should use it", index.Withdrawn, contentHash)
		}
		if old, pinned := d.State.Pins()[contentHash]; !pinned || note != "" && note != old.Note {
			d.State = d.State.Pin(contentHash, publication.Pin{Note: note, Since: b.Now()})
		}
		return d.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionPin, Target: contentHash, Note: note})
	})
	return contentHash, w, err
}

func findPresent(ctx context.Context, tip *gitlayout.Tip, start string) (string, error) {
	bodies, err := tip.Bodies(ctx, "")
	if err != nil {
		return "", err
	}
	var hashes []string
	for _, body := range bodies {
		hashes = append(hashes, index.HashOf(body.Path))
	}
	contentHash, err := gitlayout.Only(start, slices.Values(hashes))
	if err == nil && contentHash == "" {
		return "", format.Refuse(gitlayout.UnknownBody, "production has no body %s", start).
			Suggest("If it was pruned, `%s --body %s` brings it back.", tip.Branch.Command("restore"), start).
			With("contentHash", start)
	}
	return contentHash, err
}

// Unpin undoes [Pin]. It returns "" if no such body is pinned.
func Unpin(
	ctx context.Context,
	b *gitlayout.Branch,
	body, note string,
) (contentHash string, w gitlayout.Written, err error) {
	w, err = actOnBody(ctx, b, body, func(d *gitlayout.Draft, start string) (_ []gitlayout.Commit, err error) {
		contentHash, err = gitlayout.Only(start, slices.Values(slices.Sorted(maps.Keys(d.State.Pins()))))
		if err != nil {
			return nil, err
		}
		if contentHash == "" {
			return nil, warnIfUnpublished(ctx, d.Tip)
		}
		d.State = d.State.Unpin(contentHash)
		return d.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionUnpin, Target: contentHash, Note: note})
	})
	return contentHash, w, err
}

// actOnBody plans a change to production that is about one body. The plan gets the start of that body's content hash.
func actOnBody(
	ctx context.Context,
	b *gitlayout.Branch,
	body string,
	plan func(d *gitlayout.Draft, start string) ([]gitlayout.Commit, error),
) (gitlayout.Written, error) {
	start, err := hashStart(body)
	if err != nil {
		return gitlayout.Written{}, err
	}
	return b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		d, err := tip.Draft(ctx, "")
		if err != nil {
			return nil, err
		}
		return plan(d, start)
	})
}

// hashStart returns the start of the content hash that a user means by a hash, its first digits, or a body's name.
func hashStart(given string) (string, error) {
	if contentHash := index.HashOf(given); contentHash != "" {
		return contentHash, nil
	}
	digits := strings.TrimPrefix(strings.ToLower(given), "sha256:")
	if !gitlayout.IsHex(digits) || len(digits) > 64 {
		return "", format.Refuse(format.Usage,
			"%q is not a content hash, at least four digits of one, or a body's name", given)
	}
	return "sha256:" + digits, nil
}
