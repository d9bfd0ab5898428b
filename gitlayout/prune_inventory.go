package gitlayout

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// bodies lists the bodies of a preview, or production's for "": flat ones and those under bodies/.
func (t *Tip) bodies(ctx context.Context, preview string) ([]stored, error) {
	dir := t.b.layout.Dir(preview)
	files, err := t.files(ctx, path.Join(dir, layout.BodiesDir))
	if err != nil {
		return nil, err
	}
	flat, err := t.children(ctx, dir)
	for _, child := range flat {
		if isFile(child) {
			files = append(files, stored{path.Join(dir, child.Name), child.Hash})
		}
	}
	return slices.DeleteFunc(
		files,
		func(f stored) bool { r, _ := t.b.layout.RoleOf(f.path); return r != layout.RoleBody },
	), err
}

// A past is every event of a publication, newest first.
type past []event

func (t *Tip) past(ctx context.Context) (past, error) {
	var all past
	for e, err := range t.events(ctx, wholeHistory) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// sizes returns the size of each body that efgit has added or removed, by path.
func (p past) sizes() map[string]int64 {
	sizes := map[string]int64{}
	for _, e := range slices.Backward(p) {
		for _, f := range slices.Concat(e.Removed, e.Added) {
			sizes[f.Path] = f.Size
		}
	}
	return sizes
}

// measure returns the bodies' sizes. Git tells a blob's size only by sending it,
// so it downloads those that another tool added.
func (b *Branch) measure(ctx context.Context, bodies []stored, known map[string]int64) ([]Body, error) {
	unknown := slices.DeleteFunc(slices.Clone(bodies), func(body stored) bool { _, ok := known[body.path]; return ok })
	if err := b.repo.FetchObjects(ctx, blobsOf(unknown)); err != nil {
		return nil, err
	}
	facts := make([]Body, len(bodies))
	for i, body := range bodies {
		size, ok := known[body.path]
		if !ok {
			file, err := b.fileOf(ctx, body)
			if err != nil {
				return nil, err
			}
			size = file.Size
		}
		facts[i] = Body{body.path, size}
	}
	return facts, nil
}

// inUse returns the content hashes that must stay: each body that any index
// names, the bundle of each processor that one names, and each pin.
func (t *Tip) inUse(ctx context.Context) (map[string]bool, error) {
	scopes, err := t.scopes(ctx)
	if err != nil {
		return nil, err
	}
	l, err := t.ledger(ctx, "")
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for contentHash := range l.Pins {
		used[contentHash] = true
	}
	for _, scope := range scopes {
		in, err := t.entries(ctx, scope)
		if err != nil {
			return nil, err
		}
		if in.unreadable != nil {
			return nil, format.Refuse(index.Unreadable, "%s is not a valid index, so the bodies that it needs are unknown", t.b.layout.Index(scope)).
				Suggest("Run `%s`.", t.b.command("restore"))
		}
		for _, e := range in.list {
			file, _ := t.b.layout.Resolve(scope, e.body())
			for _, contentHash := range []string{hashOf(file), hashOf(e.body()), e.snapshot.ContentHash, e.seed.ContentHash, e.snapshot.Processor} {
				used[contentHash] = true
			}
		}
	}
	return used, nil
}

func hashOf(file string) string {
	_, contentHash, _ := index.ParseName(file)
	return contentHash
}

// hashStart returns the start of the content hash that a user means by a hash, its first digits, or a body's name.
func hashStart(given string) (string, error) {
	if contentHash := hashOf(given); contentHash != "" {
		return contentHash, nil
	}
	digits := strings.TrimPrefix(strings.ToLower(given), "sha256:")
	if !isHex(digits) || len(digits) > 64 {
		return "", format.Refuse(
			format.Usage,
			"%q is not a content hash, at least four digits of one, or a body's name",
			given,
		)
	}
	return "sha256:" + digits, nil
}

func isHex(digits string) bool {
	return len(digits) >= 4 && strings.Trim(digits, "0123456789abcdef") == ""
}

// only returns the one candidate that begins with start; "" if none does.
func only(start string, candidates []string) (string, error) {
	found := ""
	for _, candidate := range candidates {
		if !strings.HasPrefix(candidate, start) || candidate == found {
			continue
		}
		if found != "" {
			return "", format.Refuse(format.Usage, "%s is the start of both %s and %s", start, found, candidate).
				Suggest("Give more digits.")
		}
		found = candidate
	}
	return found, nil
}

// bodyNames returns the plain names that a body with this content hash may have.
func bodyNames(contentHash string) []string {
	return []string{
		index.StateBody.Name(contentHash),
		index.SeedBody.Name(contentHash),
		index.BundleBody.Name(contentHash),
	}
}
