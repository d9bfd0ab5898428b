package check

import (
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// The reasons of a fault and of a warning, beside those of the packages that do the checking.
const (
	// HostHeaders means that the host sends no CORS header, or a `Content-Encoding: gzip` that etherfold's older tabs
	// cannot read.
	HostHeaders = "host-headers"
	// ManifestMismatch means that a manifest is missing, or does not say what the index and the ledger say.
	ManifestMismatch = "manifest-mismatch"
	// LowerEpoch means that one location has a lower epoch than another, so it has missed a rollback or a correction.
	LowerEpoch = "lower-epoch"
)

// A Report is what was found at one location.
type Report struct {
	Name      string   `json:"-"`
	OK        bool     `json:"ok"`
	Faults    []Fault  `json:"faults"`
	Warnings  []Fault  `json:"warnings"`
	Snapshots int      `json:"snapshots"`
	Seeds     int      `json:"seeds"`
	Bundles   int      `json:"bundles"`
	Commits   int      `json:"commits,omitempty"`  // that the audit checked
	Compared  []string `json:"compared,omitempty"` // the generations whose entries were compared with the database
	Commit    string   `json:"commit,omitempty"`   // the tip, for the next audit's Since

	// These repeat the snapshots' of the first history that has a wrong one, or else of the first.
	LastGood   *index.Revision `json:"lastGood,omitempty"`
	FirstWrong *index.Revision `json:"firstWrong,omitempty"`
	Histories  []History       `json:"histories,omitempty"`
	// BodiesSkipped says that a history was wrong, and that no body was read after that.
	BodiesSkipped bool `json:"bodiesSkipped,omitempty"`

	state publication.State // of the preview, if there is one
}

// A Fault is something wrong, now or at a commit.
type Fault struct {
	verify.Fault
	Commit     string `json:"commit,omitempty"`
	RepairedBy string `json:"repairedBy,omitempty"`
}

func (f Fault) String() string {
	switch {
	case f.RepairedBy != "":
		at, repair := format.Short(f.Commit), format.Short(f.RepairedBy)
		return fmt.Sprintf("%s: at commit %s, %s; commit %s repaired it", f.Reason, at, f.Message, repair)
	case f.Commit != "":
		return fmt.Sprintf("%s: at commit %s, %s", f.Reason, format.Short(f.Commit), f.Message)
	case f.Path == index.FileName:
		return f.Reason + ": " + f.Message
	}
	return fmt.Sprintf("%s: %s: %s", f.Reason, f.Path, f.Message)
}

func newFault(reason, path, message string, args ...any) Fault {
	return Fault{Fault: verify.Fault{Reason: reason, Path: path, Message: fmt.Sprintf(message, args...)}}
}

func faultOf(path string, refusal error) Fault {
	e := format.Explain(refusal)
	if e.Fix == "" {
		return newFault(e.Reason, path, "%s", e.Problem)
	}
	return newFault(e.Reason, path, "%s. %s", e.Problem, e.Fix)
}

func faultOfCommit(f audit.Finding) Fault {
	return Fault{verify.Fault{Reason: f.Reason, Path: f.Path, Message: f.Problem}, f.Commit, f.RepairedBy}
}

func (r *Report) fault(reason, path, message string, args ...any) {
	r.Faults = append(r.Faults, newFault(reason, path, message, args...))
}

// warn says each thing once.
func (r *Report) warn(reason, path, message string, args ...any) {
	if w := newFault(reason, path, message, args...); !slices.Contains(r.Warnings, w) {
		r.Warnings = append(r.Warnings, w)
	}
}

func (r *Report) count(ix *index.Index) {
	for range ix.Snapshots() {
		r.Snapshots++
	}
	for range ix.Seeds() {
		r.Seeds++
	}
}
