package merge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/publication"
)

// A made entry is one whose body the rules have asked for.
type made struct {
	entry  index.Entry
	file   index.File
	placed index.Placed
}

func (m *merger) snapshotCandidates() ([]publication.Candidate, error) {
	patience, err := m.idlePatience()
	var candidates []publication.Candidate
	for _, o := range m.Offer.Snapshots {
		entry := index.Entry{Key: o.Generation, Snapshot: o.Entry}
		c := m.candidate(entry, o.Witness, func() (index.File, index.Entry, error) {
			file, err := o.Make(m.ctx)
			entry.Snapshot.ContentHash = index.HashOf(file.Path)
			entry.Snapshot.SavedAt = cmp.Or(o.Entry.SavedAt, format.Time(m.Act.Now))
			return file, entry, err
		})
		c.Need, c.Patience = o.Need, patience
		candidates = append(candidates, c)
	}
	return candidates, err
}

// seedCandidates ends with the streams of databases that offer no seed. A correction asks those about the published ones.
func (m *merger) seedCandidates() ([]publication.Candidate, error) {
	var candidates []publication.Candidate
	for _, o := range m.Offer.Seeds {
		entry := index.Entry{Key: o.Entry.Stream, IsSeed: true, Seed: o.Entry}
		c := m.candidate(entry, o.Witness, func() (index.File, index.Entry, error) {
			file, events, err := o.Make(m.ctx)
			entry.Seed.ContentHash, entry.Seed.Events = index.HashOf(file.Path), events
			entry.Seed.SavedAt = cmp.Or(o.Entry.SavedAt, format.Time(m.Act.Now))
			return file, entry, err
		})
		if m.Rules.SeedEvery > 0 {
			present, err := m.hasBodyOf(entry.Key)
			if err != nil {
				return nil, err
			}
			if present {
				c.Patience = m.Rules.SeedEvery
			}
		}
		candidates = append(candidates, c)
	}
	for _, o := range m.Offer.Snapshots {
		if m.Rules.Correct && o.StreamWitness != nil && len(m.Offer.Seeds) == 0 {
			entry := index.Entry{Key: o.Entry.Stream, IsSeed: true}
			candidates = append(candidates, publication.Candidate{Entry: entry, Witness: m.bind(o.StreamWitness)})
		}
	}
	return candidates, nil
}

func (m *merger) candidate(
	entry index.Entry, witness index.Witness, makeBody func() (index.File, index.Entry, error),
) publication.Candidate {
	c := publication.Candidate{Entry: entry, Witness: m.bind(witness), Copied: m.Copied}
	c.Epoch = m.source.Line(entry.Key).Epoch
	c.Make = sync.OnceValues(func() (index.Entry, error) {
		file, whole, err := makeBody()
		if err != nil {
			return whole, err
		}
		placed, err := m.placeOver(m.before.Line(entry.Key).Entry, file)
		whole = whole.At(placed.Path)
		whole.Digest = file.Digest
		m.made[entry.Key] = made{whole, file, placed}
		return whole, err
	})
	return c
}

// placeOver leaves a body where the old entry has it, if it is that entry's own.
func (m *merger) placeOver(old index.Entry, body index.File) (index.Placed, error) {
	if old.ContentHash() == index.HashOf(body.Path) {
		if present, err := m.hasBodyOf(old.Key); err != nil || present {
			return index.Placed{Path: old.Body(), Size: body.Size, Existed: true}, err
		}
	}
	return m.place(body)
}

// hasBodyOf reports whether a generation or a stream has an entry whose body is there.
func (m *merger) hasBodyOf(key string) (bool, error) {
	entry := m.before.Line(key).Entry
	if !entry.Exists() {
		return false, nil
	}
	return m.Site.Has(m.ctx, entry.Body())
}

// idlePatience returns --skip-idle, or 0 if the site lacks anything that the run was asked for.
func (m *merger) idlePatience() (time.Duration, error) {
	if m.Rules.SkipIdle == 0 {
		return 0, nil
	}
	for _, key := range m.Offer.Keys() {
		if present, err := m.hasBodyOf(key); !present {
			return 0, err
		}
	}
	for _, file := range m.Offer.Kept {
		if present, err := m.Site.Has(m.ctx, file.Path); !present {
			return 0, err
		}
	}
	for _, bundle := range m.Offer.Bundles {
		if _, present, err := m.Site.Locate(m.ctx, bundle.Path); !present {
			return 0, err
		}
	}
	if m.Offer.Page != nil {
		// A page is current if a merge that changed nothing would write no file of it.
		if files, err := m.Offer.Page.Files(m.ctx, m.Site, &index.Result{}); err != nil || len(files) > 0 {
			return 0, err
		}
	}
	return m.Rules.SkipIdle, nil
}

func (m *merger) bind(w index.Witness) publication.Witness {
	return Bind(m.ctx, w, append([]index.Source{m.Site}, m.Mirrors...)...)
}

// Bind returns a witness for the rules. It looks for a published body on each site in turn.
func Bind(ctx context.Context, w index.Witness, sites ...index.Source) publication.Witness {
	return bound{ctx, w, sites}
}

type bound struct {
	ctx     context.Context
	witness index.Witness
	sites   []index.Source
}

func (b bound) Compare(entry index.Entry) error {
	if b.witness == nil {
		return format.Refuse(index.NotCompared, "the entry of %s was not compared: the offer has no witness", entry)
	}
	return b.witness.Compare(b.ctx, b, entry)
}

func (b bound) Judge(revisions []index.Revision) ([]index.Verdict, error) {
	if b.witness == nil {
		return make([]index.Verdict, len(revisions)), nil
	}
	return b.witness.Judge(b.ctx, revisions)
}

func (b bound) Open(ctx context.Context, path string) (r io.ReadCloser, err error) {
	err = fs.ErrNotExist
	for _, site := range b.sites {
		if errors.Is(err, fs.ErrNotExist) {
			r, err = site.Open(ctx, path)
		}
	}
	return r, err
}
