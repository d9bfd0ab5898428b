package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/excerpt"
)

// A Fault is something wrong with a publication, now or at a commit.
type Fault struct {
	Reason     string `json:"reason"`
	Path       string `json:"path"` // relative to the index
	Message    string `json:"message"`
	Commit     string `json:"commit,omitempty"`
	RepairedBy string `json:"repairedBy,omitempty"` // a later commit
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

// A Report is what a check found.
type Report struct {
	Faults []Fault `json:"faults"`
	// Warnings leave the publication sound, although an app may not get from it what it needs.
	Warnings  []Fault `json:"warnings"`
	Snapshots int     `json:"snapshots"`
	Seeds     int     `json:"seeds"`
	Bundles   int     `json:"bundles"` // stored ones that were checked

	Index *index.Index `json:"-"` // nil if the site has no valid one
}

// Fault records a fault. It shortens the message, which may quote any amount of the publication.
func (r *Report) Fault(reason, path, message string, args ...any) {
	const longest = 2000
	message = excerpt.Start(fmt.Sprintf(message, args...), longest)
	r.Faults = append(r.Faults, Fault{Reason: reason, Path: path, Message: message})
}

// Warn records a warning, unless the report has it already.
func (r *Report) Warn(reason, path, message string, args ...any) {
	w := Fault{Reason: reason, Path: path, Message: fmt.Sprintf(message, args...)}
	if !slices.Contains(r.Warnings, w) {
		r.Warnings = append(r.Warnings, w)
	}
}

// Note records as a fault each refusal that err joins, and a missing file with the reason ifMissing.
// It returns the first part that is a failure instead.
func (r *Report) Note(path, ifMissing string, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // each part is classified by itself
		for _, part := range joined.Unwrap() {
			if err := r.Note(path, ifMissing, part); err != nil {
				return err
			}
		}
		return nil
	}
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		r.Fault(refusal.Reason, path, "%s", describe(refusal))
	} else if errors.Is(err, fs.ErrNotExist) && ifMissing != "" {
		r.Fault(ifMissing, path, "%v", err)
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func describe(r *format.Refusal) string {
	if r.Fix == "" {
		return r.Problem
	}
	return r.Problem + ". " + r.Fix
}
