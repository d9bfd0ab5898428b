package gitlayout

import (
	"context"
	"path"

	"github.com/efgit/efgit/format"
)

// The reasons for which a publication does not fit.
const (
	FileTooLarge = "file-too-large"
	SiteFull     = "site-full"
)

func (p *publisher) checkRoom(ctx context.Context) (err error) {
	var adding int64
	for _, body := range p.done.Bodies {
		if limit := p.options.MaxFileSize; limit > 0 && body.Size > limit {
			return format.Refuse(FileTooLarge, "%s is %d bytes, and the limit for one file is %d", path.Base(body.Path), body.Size, limit).
				Suggest("Publish less --history, or raise --max-file-size if the host takes more.").
				With("size", body.Size).
				With("limit", limit)
		}
		adding += body.Size
	}
	if adding == 0 {
		return nil
	}
	if p.done.Stored, err = p.tip.storedBytes(ctx); err != nil {
		return err
	}
	p.done.Stored += adding
	if limit := p.options.MaxSiteSize; limit > 0 && p.done.Stored > limit {
		return format.Refuse(SiteFull, "the site would hold %d bytes of bodies, and --max-site-size is %d", p.done.Stored, limit).
			Suggest("Make room with `%s`.", p.tip.b.PruneCommand()).
			With("size", p.done.Stored).
			With("limit", limit)
	}
	return nil
}

// storedBytes adds up the ledgers, so that it costs no more as the bodies pile up.
func (t *Tip) storedBytes(ctx context.Context) (int64, error) {
	names, err := t.previewNames(ctx)
	if err != nil {
		return 0, err
	}
	names = append(names, "")
	if err := t.b.prefetch(ctx, []*Tip{t}, mapped(names, t.b.layout.Ledger)); err != nil {
		return 0, err
	}
	var total int64
	for _, name := range names {
		// A broken preview must not stop production.
		if l, err := t.ledger(ctx, name); err == nil {
			total += l.Bytes
		} else if format.Reason(err) == "" {
			return 0, err
		}
	}
	return total, nil
}
