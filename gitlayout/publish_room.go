package gitlayout

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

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
			return format.Refuse(FileTooLarge,
				"%s is %d bytes, and the limit for one file is %d", path.Base(body.Path), body.Size, limit).
				Suggest("Publish less --history, or raise --max-file-size if the host takes more.").
				With("size", body.Size).
				With("limit", limit)
		}
		adding += body.Size
	}
	if adding == 0 {
		return nil
	}
	p.done.room, err = p.tip.room(ctx)
	if err != nil {
		return err
	}
	p.done.room.adding = adding
	p.done.Stored = p.done.room.production + p.done.room.previews + adding
	if limit := p.options.MaxSiteSize; limit > 0 && p.done.Stored > limit {
		return format.Refuse(SiteFull,
			"the site would hold %d bytes of bodies, and --max-site-size is %d", p.done.Stored, limit).
			Suggest("%s", p.done.RoomAdvice(limit)).
			With("size", p.done.Stored).
			With("limit", limit)
	}
	return nil
}

// A room is what takes up a site, in bytes of bodies.
type room struct {
	b                            *Branch
	production, previews, adding int64
	largestPreview               string
}

// room adds up the ledgers, so that it costs no more as the bodies pile up.
func (t *Tip) room(ctx context.Context) (*room, error) {
	names, err := t.previewNames(ctx)
	if err != nil {
		return nil, err
	}
	names = append(names, "")
	if err := t.b.prefetch(ctx, []*Tip{t}, mapped(names, t.b.layout.Ledger)); err != nil {
		return nil, err
	}
	r := &room{b: t.b}
	var largest int64
	for _, name := range names {
		l, err := t.ledger(ctx, name)
		switch {
		case format.Reason(err) != "":
			// A broken preview must not stop production.
		case err != nil:
			return nil, err
		case name == "":
			r.production = l.Bytes
		default:
			r.previews += l.Bytes
			if l.Bytes > largest {
				largest, r.largestPreview = l.Bytes, name
			}
		}
	}
	return r, nil
}

// RoomAdvice says how to get the site well below a limit on its size. It is "" if no body was added.
func (p *Publication) RoomAdvice(limit int64) string {
	r := p.room
	if r == nil {
		return ""
	}
	prune := r.b.PruneCommand()
	if target := min(limit/4*3, limit-r.adding); target > 0 {
		prune += " --fit " + strings.ReplaceAll(humanize.Bytes(uint64(target)), " ", "")
	}
	const ofPreviews = "Previews hold %s, and no prune removes what they name. " +
		"`%s` removes those of closed pull requests, and `%s` the largest."
	sweep, remove := r.b.Command("preview sweep"), r.b.Command("preview remove --name "+r.largestPreview)
	previews := fmt.Sprintf(ofPreviews, humanize.Bytes(uint64(r.previews)), sweep, remove)
	switch {
	case r.previews > r.production:
		return fmt.Sprintf("%s `%s` frees only superseded bodies.", previews, prune)
	case r.previews > limit/10:
		return fmt.Sprintf("Make room with `%s`. %s", prune, previews)
	}
	return fmt.Sprintf("Make room with `%s`.", prune)
}
