package gitlayout

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// Manifest reads the manifest of a generation or a stream. One that is missing or not valid says nothing.
func (t *Tip) Manifest(ctx context.Context, preview, key string) (index.Manifest, error) {
	return manifestOf(ctx, t.Site(preview), key, t.Branch.Options.Limits)
}

func manifestOf(ctx context.Context, site index.Source, key string, limits format.Limits) (index.Manifest, error) {
	m, err := verify.ReadManifest(ctx, site, key, limits)
	if errors.Is(err, fs.ErrNotExist) || format.Reason(err) != "" {
		return index.Manifest{}, nil
	}
	if err != nil {
		return index.Manifest{}, err
	}
	return *m, nil
}

// Manifests reads those of all the entries of a preview, or of production for "", in one request.
func (t *Tip) Manifests(ctx context.Context, preview string) (map[string]index.Manifest, error) {
	in, err := t.Entries(ctx, preview)
	if err != nil {
		return nil, err
	}
	hasNone := func(key string) bool { return !ledger.HasManifest(key) }
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(in.ByKey)), hasNone)
	if err := t.prefetchManifests(ctx, preview, keys); err != nil {
		return nil, err
	}
	all := map[string]index.Manifest{}
	for _, key := range keys {
		all[key], err = t.Manifest(ctx, preview, key)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (t *Tip) prefetchManifests(ctx context.Context, preview string, keys []string) error {
	var files []string
	for _, key := range keys {
		files = append(files, index.ManifestPath(key))
	}
	return t.prefetch(ctx, []string{preview}, files...)
}

// writeManifests is the only place where a manifest is written.
func (d *Draft) writeManifests(ctx context.Context) error {
	d.foreignFollows = true // a preview has too few entries to be worth asking
	if d.Preview == "" {
		last, err := d.Tip.LastOwn(ctx)
		if err != nil {
			return err
		}
		d.foreignFollows = last != d.Tip
	}
	keys, err := d.manifestsInDoubt(ctx)
	if err != nil {
		return err
	}
	err = d.Tip.prefetchManifests(ctx, d.Preview, keys)
	if err == nil && d.Follows != nil {
		err = d.Follows.prefetchManifests(ctx, d.Preview, keys)
	}
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := d.writeManifest(ctx, d.State.Line(key)); err != nil {
			return err
		}
	}
	return nil
}

// manifestsInDoubt leaves out those that efgit wrote and this draft has nothing to do with, so that they cost a run nothing.
func (d *Draft) manifestsInDoubt(ctx context.Context) (keys []string, err error) {
	for line := range d.State.Lines() {
		if !ledger.HasManifest(line.Key) {
			continue
		}
		file := d.Tip.Branch.Layout.Manifest(d.Preview, line.Key)
		var ours, theirs plumbing.Hash
		ours, err = d.blobAt(ctx, file)
		if err == nil && d.Follows != nil {
			theirs, err = d.Follows.Git.Blob(ctx, file)
		}
		if err != nil {
			return nil, err
		}
		isBehind := d.Follows != nil && ours != theirs
		if d.touches(line) || d.foreignFollows || d.Mends || ours.IsZero() || isBehind {
			keys = append(keys, line.Key)
		}
	}
	return keys, nil
}

// touches reports whether the draft has made or changed anything that a line's manifest says.
func (d *Draft) touches(line publication.Line) bool {
	before := d.before.Line(line.Key)
	return d.made[line.Key].Exists() || line.Entry != before.Entry || line.Epoch != before.Epoch
}

func (d *Draft) manifestSources() []*Tip {
	if d.Follows != nil {
		return []*Tip{d.Follows, d.Tip}
	}
	return append([]*Tip{d.Tip}, d.sources()...)
}

func (d *Draft) writeManifest(ctx context.Context, line publication.Line) error {
	old, err := d.Tip.Manifest(ctx, d.Preview, line.Key)
	if err != nil {
		return err
	}
	m, err := d.nextManifest(ctx, line, old)
	if err != nil {
		return err
	}
	m.Text, err = d.signed(ctx, line, m, old)
	if err != nil || bytes.Equal(m.Text, old.Text) {
		return err
	}
	if d.Preview == "" && signature.Has(m.Text) {
		d.Ledger.MarkSigned(line.Key)
	}
	d.dateUnlisted(old.Patches, m.Patches)
	return d.WriteFile(ctx, d.Tip.Branch.Layout.Manifest(d.Preview, line.Key), m.Text)
}

// nextManifest keeps the very bytes of a stored manifest that says all that the line does. Any other has no text yet.
func (d *Draft) nextManifest(ctx context.Context, line publication.Line, old index.Manifest) (index.Manifest, error) {
	want := ledger.Manifest(line, d.index)
	for _, source := range d.manifestSources() {
		stored, err := source.Manifest(ctx, d.Preview, line.Key)
		if err != nil {
			return want, err
		}
		if !stored.Says(want) || !d.believes(line.Key, stored) {
			continue
		}
		want.Patches, err = d.securePatches(ctx, stored.Patches, old)
		if len(want.Patches) == len(stored.Patches) {
			want.Text = stored.Text
		}
		return want, err
	}
	var err error
	want.Patches, err = d.securePatches(ctx, d.chains[line.Key], old)
	return want, err
}
