package gitlayout

import (
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// The actions of commits, as trailers and the log name them.
const (
	ActionPublish       = "publish"
	ActionPreview       = "preview-publish"
	ActionPromote       = "preview-promote"
	ActionPreviewRemove = "preview-remove"
	ActionSweep         = "preview-sweep"
	ActionPrune         = "prune"
	ActionPin           = "pin"
	ActionUnpin         = "unpin"
	ActionRollback      = "rollback"
	ActionRelease       = "release"
	ActionRestore       = "restore"
	ActionCompact       = "compact"
	ActionLabel         = "label"    // a run that changed nothing but a label
	ActionWithdraw      = "withdraw" // a publish --correct that added nothing
	ActionRemove        = "remove"   // another tool dropped an entry

	// actionBodies is the commit that goes before one that changes an index.
	actionBodies = "bodies"
)

// An event is what one commit did. It is written as the commit's trailers, and
// as a line of the summary once the commit itself is archived.
type event struct {
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Foreign bool      `json:"foreign,omitempty"` // worked out from indexes, since efgit did not make the commit

	Action  string      `json:"action"`
	Prefix  string      `json:"prefix,omitempty"`
	Preview string      `json:"preview,omitempty"`
	Entries []entryFact `json:"entries,omitempty"`
	Added   []Body      `json:"added,omitempty"`
	Removed []Body      `json:"removed,omitempty"`
	// Superseded dates those of Added that a restore took from a mirror.
	Superseded []supersession `json:"superseded,omitempty"`
	// Target is what the action was aimed at: a pinned hash, a promoted preview,
	// or the generation that is held, released, labelled or corrected.
	Target string `json:"target,omitempty"`
	// Labels are those that the run pointed at its generation, whether or not they moved.
	Labels []string `json:"labels,omitempty"`
	// Corrected says that the run had --correct.
	Corrected bool `json:"corrected,omitempty"`
	// Withdrawn is the number of snapshots and seeds that the commit withdrew.
	Withdrawn    int    `json:"withdrawn,omitempty"`
	Note         string `json:"note,omitempty"`
	Index        string `json:"-"` // the blob of the index after the commit
	SourceCommit string `json:"sourceCommit,omitempty"`
	Run          string `json:"run,omitempty"`
}

// An entryFact is an entry that a commit set. A seed's has no generation or processor.
type entryFact struct {
	Generation string `json:"generation,omitempty"`
	Stream     string `json:"stream"`
	Processor  string `json:"processor,omitempty"`
	Cut        int64  `json:"cut"`
	Body       string `json:"body"`
	Size       int64  `json:"size,omitempty"`    // known if the same push added the body
	Shared     int64  `json:"shared,omitempty"`  // how many of those bytes the push took from the body before
	Lowered    bool   `json:"lowered,omitempty"` // from a higher cut
	Lost       bool   `json:"lost,omitempty"`    // the commit dropped this entry instead

	// These let a database be compared with the entry. An older release did not record them.
	Digest    string `json:"digest,omitempty"`    // of the rows or events
	BlockHash string `json:"blockHash,omitempty"` // of a snapshot's takenAt
	FromBlock int64  `json:"fromBlock,omitempty"` // of a seed's coverage
}

// contentHash returns the hash in the name of the entry's body; "" if that is not a body's name.
func (f entryFact) contentHash() string { return hashOf(f.Body) }

// snapshotClaim returns as much of a snapshot's entry as a witness needs to judge it.
func (f entryFact) snapshotClaim() index.Claim[index.Snapshot] {
	entry := index.Snapshot{
		Stream: f.Stream, Processor: f.Processor, Body: f.Body, ContentHash: f.contentHash(),
		TakenAt: format.Block{Hash: f.BlockHash}, Cut: f.Cut,
	}
	return index.Claim[index.Snapshot]{Entry: entry, Digest: f.Digest}
}

// seedClaim returns as much of a seed's entry as a witness needs to judge it.
func (f entryFact) seedClaim() index.Claim[index.Seed] {
	entry := index.Seed{
		Stream: f.Stream, Body: f.Body, ContentHash: f.contentHash(),
		Coverage: index.Coverage{FromBlock: f.FromBlock, ToBlock: f.Cut},
	}
	return index.Claim[index.Seed]{Entry: entry, Digest: f.Digest}
}

func (f entryFact) slot() slot {
	if f.Generation == "" {
		return slot{seed: true, digest: f.Stream}
	}
	return slot{digest: f.Generation}
}

// A Body is a body on the branch.
type Body struct {
	Path string `json:"path"` // from the branch's root
	Size int64  `json:"size"`
}

func totalSize(bodies []Body) (total int64) {
	for _, body := range bodies {
		total += body.Size
	}
	return total
}
