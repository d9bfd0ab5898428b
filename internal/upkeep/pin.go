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
	"github.com/efgit/efgit/internal/tool/gittree"
)

// Pin keeps one of production's bodies on the site, and returns its content hash.
// The body is given by that hash, its first digits, or its name.
func Pin(ctx context.Context, b *gitlayout.Branch, body, note string) (string, gitlayout.Written, error) {
	e := gitlayout.Event{Action: gitlayout.ActionPin, Note: note}
	return actOnBody(ctx, b, body, e, func(d *gitlayout.Draft, start string) (string, error) {
		present, err := d.Tip.Bodies(ctx, "")
		if err != nil {
			return "", err
		}
		contentHash, err := hashAmong(present, start)
		if err != nil {
			return "", err
		}
		if contentHash == "" {
			return "", format.Refuse(gitlayout.UnknownBody, "production has no body %s", start).
				Suggest("If it was pruned, `%s --body %s` brings it back.", b.Command("restore"), start).
				With("contentHash", start)
		}
		if old, pinned := d.State.Pins()[contentHash]; !pinned || note != "" && note != old.Note {
			d.State = d.State.Pin(contentHash, publication.Pin{Note: note, Since: b.Now()})
		}
		withdrawn, err := d.State.IsWithdrawn(index.Revision{ContentHash: contentHash})
		if withdrawn {
			b.Warn("%s: %s has been withdrawn as wrong, so no app should use it", index.Withdrawn, contentHash)
		}
		return contentHash, err
	})
}

// Unpin undoes [Pin]. It returns "" if no such body is pinned.
func Unpin(ctx context.Context, b *gitlayout.Branch, body, note string) (string, gitlayout.Written, error) {
	e := gitlayout.Event{Action: gitlayout.ActionUnpin, Note: note}
	return actOnBody(ctx, b, body, e, func(d *gitlayout.Draft, start string) (string, error) {
		contentHash, err := gitlayout.Only(start, slices.Values(slices.Sorted(maps.Keys(d.State.Pins()))))
		d.State = d.State.Unpin(contentHash)
		return contentHash, err
	})
}

// actOnBody makes a change to production that is about one body, and returns that body's content hash.
// The change gets the start of the hash, and returns the whole, or "" if there is nothing to do.
func actOnBody(
	ctx context.Context, b *gitlayout.Branch, body string, e gitlayout.Event,
	change func(d *gitlayout.Draft, start string) (string, error),
) (contentHash string, w gitlayout.Written, err error) {
	start, err := hashStart(body)
	if err != nil {
		return "", w, err
	}
	w, err = b.Revise(ctx, "", func(d *gitlayout.Draft) (_ []gitlayout.Commit, err error) {
		e.Target, err = change(d, start)
		if err != nil {
			return nil, err
		}
		if e.Target == "" {
			return nil, warnIfUnpublished(ctx, d.Tip)
		}
		return d.Commits(ctx, e)
	})
	return e.Target, w, err
}

// hashAmong returns the one content hash of some bodies that begins with start; "" if none does.
func hashAmong(bodies []gittree.File, start string) (string, error) {
	var hashes []string
	for _, body := range bodies {
		hashes = append(hashes, index.HashOf(body.Path))
	}
	return gitlayout.Only(start, slices.Values(hashes))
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
