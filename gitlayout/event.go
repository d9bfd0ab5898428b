package gitlayout

import (
	"time"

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
	ActionLabel         = "label"          // a run that changed nothing but a label
	ActionWithdraw      = "withdraw"       // a publish --correct that added nothing
	ActionRemove        = "remove"         // an entry was dropped: by another tool, or as a withdrawn seed
	ActionUpgrade       = "upgrade"        // to this release's layout
	ActionFollow        = "preview-follow" // production withdrew a body that a preview borrowed

	// ActionBodies is the commit that goes before one that changes an index. The log does not show it.
	ActionBodies = "bodies"
)

// An Event is what one commit did. It is written as the commit's trailers, and
// as a line of the summary once the commit itself is archived.
type Event struct {
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Author  string    `json:"author,omitempty"`  // "Name <email>"; "" in the summary of an earlier release
	Signed  bool      `json:"signed,omitempty"`  // the commit has a signature, which efgit does not check
	Foreign bool      `json:"foreign,omitempty"` // worked out from indexes, since efgit did not make the commit

	Action  string `json:"action"`
	Prefix  string `json:"prefix,omitempty"`
	Preview string `json:"preview,omitempty"`
	Entries []Fact `json:"entries,omitempty"`
	Added   []Body `json:"added,omitempty"`
	Removed []Body `json:"removed,omitempty"`
	// Superseded dates those of Added that a restore took from a mirror.
	Superseded []Supersession `json:"superseded,omitempty"`
	// Target is what the action was aimed at: a pinned hash, a promoted preview,
	// or the generation that is held, released, labelled or corrected.
	Target string `json:"target,omitempty"`
	// Labels are those that the run pointed at its generation, whether or not they moved.
	Labels []string `json:"labels,omitempty"`
	// Corrected says that the run had --correct.
	Corrected bool `json:"corrected,omitempty"`
	// Withdrawn is the number of snapshots and seeds that the commit withdrew.
	Withdrawn int     `json:"withdrawn,omitempty"`
	Epochs    []Epoch `json:"epochs,omitempty"` // that the commit began
	// Copied says that the commit may bring the holds, withdrawals and epochs of another copy.
	Copied       bool   `json:"copied,omitempty"`
	Note         string `json:"note,omitempty"`
	Index        string `json:"-"` // the blob of the index after the commit
	SourceCommit string `json:"sourceCommit,omitempty"`
	Run          string `json:"run,omitempty"`
}

// A Fact is an entry that a commit set.
type Fact struct {
	index.Revision
	Size    int64 `json:"size,omitempty"`    // known if the same push added the body
	Shared  int64 `json:"shared,omitempty"`  // how many of those bytes the push took from the body before
	Lowered bool  `json:"lowered,omitempty"` // from a higher cut
	Lost    bool  `json:"lost,omitempty"`    // the commit dropped this entry instead
}

// Revision returns one of the event's facts with its commit and its time.
func (e Event) Revision(f Fact) index.Revision {
	f.Commit, f.Time = e.Commit, e.Time
	return f.Revision
}

// An Epoch is the new epoch of a generation or a stream.
type Epoch struct {
	Key   string `json:"key"`
	Epoch int64  `json:"epoch"`
}

// A Supersession is a body's last use in a mirror, which a restore records so that the body keeps its age.
type Supersession struct {
	Path string    `json:"path"`
	At   time.Time `json:"at"`
	Of   string    `json:"of,omitempty"` // the generation or the stream whose entry named it
}

// RemovesPreview reports whether the commit removed its preview whole.
func (e Event) RemovesPreview() bool {
	return e.Preview != "" && (e.Action == ActionPreviewRemove || e.Action == ActionSweep)
}
