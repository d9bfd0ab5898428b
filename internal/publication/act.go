package publication

import (
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// The reasons of the refusals and warnings, beside those that a witness gives.
const (
	// Held means that the generation was rolled back. Publish with --correct, or run `efgit rollback --release`.
	Held = "held"
	// OlderCut means that the entry has a higher cut than the database. Let the indexer catch up, or give
	// --allow-older.
	OlderCut = "older-cut"
	// HigherEpoch means that another copy has a rollback or a correction that this one lacks. For a mirror, run
	// `efgit restore` with --from-repo. For --from, give --correct.
	HigherEpoch = "higher-epoch"
	// SeedLeftOut means that the seed was not published, since it covers less than the published one or is withdrawn.
	SeedLeftOut = "seed-left-out"
)

// An Act is the circumstances of one command.
type Act struct {
	Now        time.Time // which --now may set
	RealTime   time.Time // which nothing sets
	AllowOlder bool
	Mirrors    []Mirror
	Past       Past // nil if nothing is known of the past
}

// A Mirror is another copy of the publication, which is to follow this one.
type Mirror struct {
	Name  string
	State State
}

// A Past is what a publication has had as entries.
type Past interface {
	// Revisions returns a generation's or a stream's, oldest first.
	Revisions(key string) ([]index.Revision, error)
	// WithDigest reads the body of a revision that has no digest. The digest stays "" if no sound copy is left.
	WithDigest(r index.Revision) (index.Revision, error)
	// Entry returns a revision's whole entry; none if no sound copy of its body is left.
	Entry(r index.Revision) (index.Entry, error)
}

// A Witness is what a candidate comes from. Its methods are those of [index.Witness].
type Witness interface {
	Compare(entry index.Entry) error
	Judge(revisions []index.Revision) ([]index.Verdict, error)
}

// A Candidate is an entry with a witness, from a database, a directory or a site.
type Candidate struct {
	// Entry lacks what only its body can tell.
	Entry index.Entry
	// Make returns the whole entry. It reads every row, so it is called only if a rule needs that.
	Make    func() (index.Entry, error)
	Witness Witness

	Need index.Need
	// Patience is how young an entry must be to be left alone: --skip-idle, or --seed-every for a seed.
	Patience time.Duration
	// Copied says that it comes from a directory or a site, and Epoch is the one that it has there.
	Copied bool
	Epoch  int64
}

// A Decision is what became of one candidate.
type Decision struct {
	Outcome index.Outcome
	Why     string // for one that is skipped or left out
	// Compared says that the candidate has the old entry's very body, or was compared with that entry and agrees.
	Compared bool
	Warnings []format.Warning
}

func (a Act) revisions(key string) ([]index.Revision, error) {
	if a.Past == nil {
		return nil, nil
	}
	revisions, err := a.Past.Revisions(key)
	return index.FirstOfEach(revisions), err
}

// learnDigests fills in the digests that revisions lack. Without one, no witness could be asked about them.
func (a Act) learnDigests(revisions []index.Revision) error {
	for i, r := range revisions {
		if r.Digest != "" || a.Past == nil {
			continue
		}
		learned, err := a.Past.WithDigest(r)
		if err != nil {
			return err
		}
		revisions[i] = learned
	}
	return nil
}
