package gitlayout

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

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
func (f entryFact) contentHash() string {
	_, contentHash, _ := index.ParseName(f.Body)
	return contentHash
}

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

const trailerPrefix = "Efgit-"

func (e event) message(subject string) string {
	var m strings.Builder
	fmt.Fprintf(&m, "%s\n\n", quoted(subject))
	put := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&m, "%s%s: %s\n", trailerPrefix, key, quoted(value))
		}
	}
	put("Action", e.Action)
	put("Prefix", e.Prefix)
	put("Preview", e.Preview)
	for _, f := range e.Entries {
		if f.Generation == "" {
			put("Seed", f.Stream)
		} else {
			put("Generation", f.Generation)
			put("Stream", f.Stream)
			put("Processor", f.Processor)
		}
		put("Cut", strconv.FormatInt(f.Cut, 10))
		put("Body", f.Body)
		if f.Size > 0 {
			put("Size", strconv.FormatInt(f.Size, 10))
		}
		if f.Shared > 0 {
			put("Shared", strconv.FormatInt(f.Shared, 10))
		}
		if f.Lowered {
			put("Lowered", "true")
		}
		put("Digest", f.Digest)
		put("Block-Hash", f.BlockHash)
		if f.FromBlock != 0 {
			put("From-Block", strconv.FormatInt(f.FromBlock, 10))
		}
	}
	for _, f := range e.Added {
		put("Added", fmt.Sprint(f.Size, " ", f.Path))
	}
	for _, f := range e.Removed {
		put("Removed", fmt.Sprint(f.Size, " ", f.Path))
	}
	for _, s := range e.Superseded {
		put("Superseded", s.String())
	}
	put("Target", e.Target)
	for _, label := range e.Labels {
		put("Label", label)
	}
	if e.Corrected {
		put("Corrected", "true")
	}
	if e.Withdrawn > 0 {
		put("Withdrawn", strconv.Itoa(e.Withdrawn))
	}
	put("Note", e.Note)
	put("Index", e.Index)
	put("Source-Commit", e.SourceCommit)
	put("Run", e.Run)
	return m.String()
}

// quoted keeps a value on its one line, and whole, so that no text can forge a trailer.
func quoted(value string) string {
	if q := strconv.Quote(value); q[1:len(q)-1] != value || strings.TrimSpace(value) != value {
		return q
	}
	return value
}

// eventOf reads a commit's trailers. It reports false for a commit that efgit did not make.
func eventOf(c *object.Commit) (event, bool) {
	e := parseMessage(c.Message)
	ours := e.Action != "" && len(c.ParentHashes) <= 1
	if !ours {
		e = event{Foreign: true}
	}
	e.Commit, e.Time = c.Hash.String(), c.Committer.When.UTC()
	return e, ours
}

func parseMessage(message string) event {
	var e event
	message = strings.TrimRight(message, "\n")
	start := strings.LastIndex(message, "\n\n")
	if start < 0 {
		return e
	}
	for line := range strings.SplitSeq(message[start+2:], "\n") {
		trailer, ok := strings.CutPrefix(line, trailerPrefix)
		if !ok {
			continue
		}
		key, value, _ := strings.Cut(trailer, ": ")
		if strings.HasPrefix(value, `"`) {
			value, _ = strconv.Unquote(value) // a broken quote reads as no value, which an audit reports
		}
		e.set(key, value)
	}
	return e
}

// set ignores a key that it does not know, which a later release may write.
func (e *event) set(key, value string) {
	switch key {
	case "Action":
		e.Action = value
	case "Prefix":
		e.Prefix = value
	case "Preview":
		e.Preview = value
	case "Target":
		e.Target = value
	case "Label":
		e.Labels = append(e.Labels, value)
	case "Corrected":
		e.Corrected = value == "true"
	case "Withdrawn":
		e.Withdrawn, _ = strconv.Atoi(value)
	case "Note":
		e.Note = value
	case "Index":
		e.Index = value
	case "Source-Commit":
		e.SourceCommit = value
	case "Run":
		e.Run = value
	case "Added":
		e.Added = append(e.Added, parseBody(value))
	case "Removed":
		e.Removed = append(e.Removed, parseBody(value))
	case "Superseded":
		e.Superseded = append(e.Superseded, parseSupersession(value))
	case "Generation":
		e.Entries = append(e.Entries, entryFact{Generation: value})
	case "Seed":
		e.Entries = append(e.Entries, entryFact{Stream: value})
	default:
		if len(e.Entries) > 0 {
			e.Entries[len(e.Entries)-1].set(key, value)
		}
	}
}

func (f *entryFact) set(key, value string) {
	switch key {
	case "Stream":
		f.Stream = value
	case "Processor":
		f.Processor = value
	case "Cut":
		f.Cut, _ = strconv.ParseInt(value, 10, 64)
	case "Body":
		f.Body = value
	case "Size":
		f.Size, _ = strconv.ParseInt(value, 10, 64)
	case "Shared":
		f.Shared, _ = strconv.ParseInt(value, 10, 64)
	case "Lowered":
		f.Lowered = value == "true"
	case "Digest":
		f.Digest = value
	case "Block-Hash":
		f.BlockHash = value
	case "From-Block":
		f.FromBlock, _ = strconv.ParseInt(value, 10, 64)
	}
}

func parseBody(value string) Body {
	digits, path, _ := strings.Cut(value, " ")
	size, _ := strconv.ParseInt(digits, 10, 64)
	return Body{path, size}
}
