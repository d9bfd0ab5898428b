package ledger

import (
	"github.com/efgit/efgit/format/index"
)

// Preview is the part of a ledger that only a preview has.
type Preview struct {
	Name       string `json:"name"`
	SourceRepo string `json:"sourceRepo,omitempty"`
	PR         int    `json:"pr,omitempty"`
	// Head is nil in a preview that an older release wrote.
	Head *Head `json:"head,omitempty"`
	// Baseline is nil too if production was empty or unreadable at the latest push.
	Baseline    *Baseline         `json:"baseline,omitempty"`
	Generations map[string]Origin `json:"generations,omitempty"`
	Checks      map[string]Check  `json:"checks,omitempty"` // by generation, or by a seed's stream
	// Streams has the stream of each processor's latest push. Its other generations are abandoned.
	Streams map[string]string `json:"streams,omitempty"`
}

// A Head is the generation of a preview's latest push.
// The preview's index has no snapshot of it if that push had only a seed, and a push of seeds alone has only a Stream.
type Head struct {
	Generation string `json:"generation,omitempty"`
	Stream     string `json:"stream"`
	Processor  string `json:"processor,omitempty"`
}

// HeadOf returns the head that an offer gives a preview: of several snapshots, the one that was asked
// for, or else the one that was saved last. It returns nil for an offer with no entry.
func HeadOf(offer index.Offer) *Head {
	var head *index.SnapshotOffer
	for i, o := range offer.Snapshots {
		if head == nil ||
			head.Need != index.Required && (o.Need == index.Required || !o.Entry.Saved().Before(head.Entry.Saved())) {
			head = &offer.Snapshots[i]
		}
	}
	if head != nil {
		return &Head{Generation: head.Generation, Stream: head.Entry.Stream, Processor: head.Entry.Processor}
	}
	if len(offer.Seeds) > 0 {
		return &Head{Stream: offer.Seeds[0].Entry.Stream}
	}
	return nil
}

// A Baseline is the snapshot of production that a preview's head was compared with.
type Baseline struct {
	Generation string `json:"generation"`
	// Entry is as production's index had it, so its body is relative to that index.
	Entry index.Snapshot `json:"entry"`
	// Commit had that entry, and so has its body even after a prune. It is "" on a mirror that lacked the entry.
	Commit string `json:"commit,omitempty"`
}

// An Origin is what a preview's ledger knows of a generation.
type Origin struct {
	SourceCommit string `json:"sourceCommit,omitempty"`
	Size         int64  `json:"size,omitempty"`
}

// A Check is what the database behind one of a preview's bodies said of production's entry.
type Check struct {
	ContentHash string `json:"contentHash"` // of the preview's body
	Production  string `json:"production"`  // the content hash of production's
	// Production would refuse the database for this reason, and with this problem. Both are "" if the two agree.
	Reason        string `json:"reason,omitempty"`
	Contradiction string `json:"contradiction,omitempty"`
}

// HeadGeneration returns the generation that a preview's name stands for.
// It is "" in production's ledger, and if the preview records no head.
func (l *Ledger) HeadGeneration() string {
	if l.Preview == nil || l.Preview.Head == nil {
		return ""
	}
	return l.Preview.Head.Generation
}

// CheckOf returns the check of a generation's or a stream's entry; a zero one if there is none for that content hash.
func (p *Preview) CheckOf(key, contentHash string) Check {
	if check := p.Checks[key]; check.ContentHash == contentHash {
		return check
	}
	return Check{}
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// EnsurePreview gives a ledger the part of a preview if it has none. That part's maps are then not nil.
func (l *Ledger) EnsurePreview() *Preview {
	if l.Preview == nil {
		l.Preview = new(Preview)
	}
	p := l.Preview
	p.Generations, p.Checks, p.Streams = orEmpty(p.Generations), orEmpty(p.Checks), orEmpty(p.Streams)
	return p
}
