package gitwire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// push learns from each try's advertisement whether the ref has moved, so the
// many ways in which hosts word a lost race need not be known.
func (r *remote) push(ctx context.Context, u Update, objects []Object) error {
	file, err := newScratch()
	if err != nil {
		return err
	}
	defer file.Close()
	var body *io.SectionReader
	unanswered := false
	err = r.options.retry(ctx, func() error {
		sent := false
		request := func(a *advertisement) (_ *io.SectionReader, err error) {
			if a.refs[u.Ref] != u.Old {
				return nil, ErrLostRace
			}
			if !a.offers("report-status") || !a.offers("side-band-64k") {
				return nil, fail(
					reasonProtocol,
					"%s cannot report the outcome of a push",
					r,
				).suggest("Use a server with git 1.7 or later.")
			}
			if body == nil {
				body, err = writePush(file, u, objects)
			}
			sent = err == nil
			return body, err
		}
		err := r.run(ctx, exchange{receivePack, request, func(p *packets) error { return r.readReport(p, u.Ref) }})
		unanswered = unanswered ||
			sent && slices.Contains([]string{reasonUnreachable, reasonHostFault, reasonProtocol}, reasonOf(err))
		return err
	})
	// To a hook, a push on a ref that has just moved looks like a forced one.
	if err == nil || ctx.Err() != nil || !unanswered && reasonOf(err) != reasonPolicy {
		return err
	}
	landed, settleErr := r.landed(ctx, u)
	switch {
	case landed:
		return nil
	case errors.Is(settleErr, ErrLostRace):
		return ErrLostRace
	case settleErr != nil && unanswered:
		return fail(
			reasonUnconfirmed,
			"a push to %s had no answer, and the branch could not be read afterwards: %w",
			r,
			settleErr,
		).
			suggest("It may have landed. Running the command again is safe.")
	}
	return err
}

// writePush stages the request, so that it has a length and can be sent again.
func writePush(file *scratch, u Update, objects []Object) (*io.SectionReader, error) {
	var m message
	m.linef("%s %s %s\x00 report-status side-band-64k", u.Old, u.New, u.Ref)
	if _, err := file.WriteString(m.String() + flush); err != nil {
		return nil, err
	}
	if _, _, err := writePack(file, objects); err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(file, 0, size), err
}

func (r *remote) readReport(p *packets, ref string) error {
	var report bytes.Buffer
	words, err := p.bands(&report)
	if fatal, ok := errors.AsType[hostError](err); ok {
		return refused(r, "", string(fatal))
	}
	var accepted bool
	var problems []string
	reportErr := newPackets(r, &report).lines(func(line string) {
		if status, ok := strings.CutPrefix(line, "ng "+ref+" "); ok {
			problems = append(problems, status)
		} else if strings.HasPrefix(line, "unpack ") && line != "unpack ok" {
			problems = append(problems, line)
		}
		accepted = accepted || line == "ok "+ref
	})
	switch {
	case accepted:
		return nil
	case len(problems) > 0:
		return refused(r, oneLine(strings.Join(problems, "; ")), words)
	}
	return cmp.Or(err, reportErr, error(hostFault(r, fmt.Sprintf("its report leaves out %s", ref))))
}

// landed reports whether the ref is at the update's commit or a descendant. If it has moved elsewhere the error is ErrLostRace.
func (r *remote) landed(ctx context.Context, u Update) (bool, error) {
	id, err := r.ref(ctx, u.Ref)
	if err != nil || id == u.Old {
		return false, err
	}
	// Only a forced push puts this many commits between two tries.
	const farthest = 1000
	for range farthest {
		if id == u.New {
			return true, nil
		}
		if id == u.Old || id == plumbing.ZeroHash {
			break
		}
		commit, err := readCommit(ctx, r, id)
		if err != nil {
			return false, err
		}
		id = cmp.Or(commit.ParentHashes...)
	}
	return false, ErrLostRace
}
