package gitlayout

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// The reasons for which a publication does not fit.
const (
	// FileTooLarge means that a body passes --max-file-size. Publish less --history.
	FileTooLarge = "file-too-large"
	// SiteFull means that the bodies would pass --max-site-size. Prune, or remove previews.
	SiteFull = "site-full"
)

// A Room is what takes up a site, in bytes of bodies, once a draft's are added.
type Room struct {
	Stored int64
	// Yearly is by how much the repository grows in a year, if every run adds
	// as much as this one and as soon. It is 0 for a generation's first run.
	Yearly int64

	branch           *Branch
	previews, adding int64
	largestPreview   string
}

// CheckRoom refuses bodies that do not fit. It adds up the ledgers, so that it costs no more as the bodies pile up.
func (d *Draft) CheckRoom(ctx context.Context, o PublishOptions) (Room, error) {
	r := Room{branch: d.Tip.Branch}
	for _, body := range d.Added() {
		if limit := o.MaxFileSize; limit > 0 && body.Size > limit {
			return r, format.Refuse(FileTooLarge,
				"%s is %d bytes, and the limit for one file is %d", path.Base(body.Path), body.Size, limit).
				Suggest("Publish less --history, or raise --max-file-size if the host takes more.").
				With("size", body.Size).
				With("limit", limit)
		}
		r.adding += body.Size
	}
	if r.adding == 0 {
		return Room{}, nil
	}
	if err := r.addUp(ctx, d); err != nil {
		return r, err
	}
	if limit := o.MaxSiteSize; limit > 0 && r.Stored > limit {
		return r, format.Refuse(SiteFull, "the site would hold %d bytes of bodies, and --max-site-size is %d", r.Stored, limit).
			Suggest("%s", r.Advice(limit)).
			With("size", r.Stored).
			With("limit", limit)
	}
	r.Yearly = d.yearlyGrowth()
	return r, nil
}

func (r *Room) addUp(ctx context.Context, d *Draft) error {
	names, err := d.Tip.previewFolders(ctx)
	if err != nil {
		return err
	}
	names = append(names, "")
	if err := d.Tip.prefetch(ctx, names, layout.LedgerName); err != nil {
		return err
	}
	r.Stored = r.adding
	var largest int64
	for _, name := range names {
		// A broken preview must not stop production.
		l, err := ledger.Salvage(ctx, d.Tip.Site(name), r.branch.Options.Limits, nil)
		if err != nil {
			return err
		}
		r.Stored += l.Bytes
		if name == "" {
			continue
		}
		r.previews += l.Bytes
		if l.Bytes > largest {
			largest, r.largestPreview = l.Bytes, name
		}
	}
	return nil
}

// yearlyGrowth leaves out steady bodies, of which git shares nearly all.
func (d *Draft) yearlyGrowth() (bytes int64) {
	sizes := map[string]int64{}
	for _, body := range d.Added() {
		sizes[index.HashOf(body.Path)] = body.Size
	}
	for _, entry := range d.State.Entries() {
		old := d.before.Line(entry.Key).Entry
		if d.Preview == "" && old.Exists() && !index.IsSteady(entry.Body()) {
			// Less than an hour would turn two quick runs into a flood.
			interval := max(entry.Saved().Sub(old.Saved()), time.Hour)
			bytes += sizes[entry.ContentHash()] * int64(365*24*time.Hour/interval)
		}
	}
	return bytes
}

// Advice says how to get the site well below a limit on its size.
func (r Room) Advice(limit int64) string {
	prune := r.branch.Command("prune") + " --older-than 7d"
	if target := min(limit/4*3, limit-r.adding); target > 0 {
		prune += " --fit " + strings.ReplaceAll(humanize.Bytes(uint64(target)), " ", "")
	}
	const ofPreviews = "Previews hold %s, and no prune removes what they name. " +
		"`%s` removes those of closed pull requests, and `%s` the largest."
	sweep, remove := r.branch.Command("preview sweep"), r.branch.Command("preview remove --name "+r.largestPreview)
	previews := fmt.Sprintf(ofPreviews, humanize.Bytes(uint64(r.previews)), sweep, remove)
	switch production := r.Stored - r.adding - r.previews; {
	case r.previews > production:
		return fmt.Sprintf("%s `%s` frees only superseded bodies.", previews, prune)
	case r.previews > limit/10:
		return fmt.Sprintf("Make room with `%s`. %s", prune, previews)
	}
	return fmt.Sprintf("Make room with `%s`.", prune)
}
