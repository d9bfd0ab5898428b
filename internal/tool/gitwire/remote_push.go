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
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// A pusher makes the tries of one push.
type pusher struct {
	transport runner
	store     store // the same repository, for reading
	options   Options

	update  Update
	objects []Object

	thin          bool   // the request has deltas
	thinFaults    int    // passing faults that requests with deltas have met
	banded        bool   // the server frames its report in a side band
	sent          bool   // by the latest try
	hostWords     string // beside its report
	keepersStatus string // in the latest report
	unanswered    bool   // some try was sent, and may have landed
}

func (p *pusher) push(ctx context.Context, u Update, objects []Object) error {
	p.update, p.objects = u, objects
	p.thin = slices.ContainsFunc(objects, Object.hasDelta)
	err := p.options.retry(ctx, func() error { return p.try(ctx) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	// A refusal may be a lost race too: to a hook, a push on a ref that has just moved looks like a forced one.
	if p.unanswered || reasonOf(err) == reasonPolicy {
		err = p.settle(ctx, err)
	}
	if blamesKeeper(err, p.keepersStatus) {
		return errNotTogether
	}
	return err
}

// try sends the push, and sends it again whole if its deltas may be why it failed.
func (p *pusher) try(ctx context.Context) error {
	thinErr := p.send(ctx)
	if !p.thin || !p.sent || !p.blamesDeltas(thinErr) {
		return thinErr
	}
	p.thin = false
	err := p.send(ctx)
	if err == nil {
		p.options.Warn(fmt.Sprintf("a delta was not taken, so the whole body was sent: %v", thinErr))
	}
	return err
}

// blamesDeltas is true of any refusal, and of a fault that keeps coming back.
func (p *pusher) blamesDeltas(err error) bool {
	const mostThinFaults = 3
	f, ok := errors.AsType[*failure](err)
	switch {
	case !ok || f.reason == reasonLocked || f.reason == reasonRateLimited:
		return false
	case blamesKeeper(err, p.keepersStatus):
		return false
	case f.reported || !f.passing:
		return true
	}
	p.thinFaults++
	return p.thinFaults == mostThinFaults
}

func (p *pusher) send(ctx context.Context) error {
	p.sent = false
	err := p.transport.run(ctx, exchange{receivePack, p.request, p.readReport})
	if p.sent && slices.Contains([]string{reasonUnreachable, reasonHostFault, reasonProtocol}, reasonOf(err)) {
		p.unanswered = true
	}
	return err
}

// request learns from the advertisement whether the ref has moved, so the many
// ways in which hosts word a lost race need not be known.
func (p *pusher) request(a *advertisement) (requestBody, error) {
	if a.refs[p.update.Ref] != p.update.Old {
		return nil, ErrLostRace
	}
	if err := a.checkKeeper(p.update.Keeper); err != nil {
		return nil, err
	}
	if !a.offers("report-status") {
		return nil, fail(reasonProtocol, "%s cannot report the outcome of a push", p.store).
			suggest("Use a server that offers report-status, as git does.")
	}
	p.banded = a.offers("side-band-64k")
	p.thin = p.thin && a.takesDeltas()
	p.sent = true
	return p.writeRequest, nil
}

// takesDeltas reports whether a server may be sent a delta on a base that efgit has not seen.
//
// A wrong delta gives a blob of another id, so the commit names a blob that is missing. Git and
// GitHub refuse such a push. Servers that are built on a library need not check, and get no deltas.
func (a *advertisement) takesDeltas() bool {
	checks := slices.ContainsFunc(a.capabilities, func(c string) bool {
		return strings.HasPrefix(c, "agent=git/") || strings.HasPrefix(c, "agent=github/")
	})
	return checks && !a.offers("no-thin")
}

func (p *pusher) writeRequest(out io.Writer) error {
	u := p.update
	request := packp.NewReferenceUpdateRequest()
	request.Commands = []*packp.Command{{Name: plumbing.ReferenceName(u.Ref), Old: u.Old, New: u.New}}
	err := request.Capabilities.Set(capability.ReportStatus)
	if err == nil && u.Keeper != nil {
		keeper := &packp.Command{Name: plumbing.ReferenceName(u.Keeper.Ref), Old: u.Keeper.Old, New: u.New}
		request.Commands = append(request.Commands, keeper)
		err = request.Capabilities.Set(capability.Atomic)
	}
	if err == nil && p.banded {
		err = request.Capabilities.Set(capability.Sideband64k)
	}
	if err := cmp.Or(err, request.Encode(out)); err != nil {
		return err
	}
	if u.New.IsZero() {
		return nil
	}
	return writePack(out, p.objects, p.thin)
}

func (p *pusher) readReport(reply *packets) error {
	data, words, err := p.unframe(reply)
	if fatal, ok := errors.AsType[hostError](err); ok {
		return refused(p.store, "", string(fatal))
	}
	report := packp.NewReportStatus()
	_ = report.Decode(data) // what came before a cut or a strange line still counts
	var problems []string
	if report.UnpackStatus != "ok" && report.UnpackStatus != "" {
		problems = append(problems, "unpack "+report.UnpackStatus)
	}
	for _, command := range report.CommandStatuses {
		if keeper := p.update.Keeper; keeper != nil && command.ReferenceName.String() == keeper.Ref {
			p.keepersStatus = command.Status
		}
		if command.ReferenceName.String() != p.update.Ref {
			continue
		}
		if command.Error() == nil {
			p.hostWords = words
			return nil
		}
		problems = append(problems, command.Status)
	}
	if len(problems) > 0 {
		return refused(p.store, oneLine(strings.Join(problems, "; ")), words)
	}
	return cmp.Or(err, error(hostFault(p.store, "its report leaves out "+p.update.Ref)))
}

// unframe separates a push's report from what the host said beside it.
func (p *pusher) unframe(reply *packets) (report io.Reader, words string, err error) {
	if !p.banded {
		return reply.in, "", nil
	}
	var data bytes.Buffer
	words, err = reply.bands(&data)
	return &data, words, err
}

// settle reads the branch, to learn what became of a push that ended in pushErr.
func (p *pusher) settle(ctx context.Context, pushErr error) error {
	done, err := landed(ctx, p.store, p.update)
	switch {
	case done:
		return nil
	case errors.Is(err, ErrLostRace):
		return ErrLostRace
	case err != nil && p.unanswered:
		const problem = "a push to %s had no answer, and the branch could not be read afterwards: %w"
		return fail(reasonUnconfirmed, problem, p.store, err).
			suggest("It may have landed. Running the command again is safe.")
	}
	return pushErr
}
