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

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/gitwire/pack"
)

// A pusher makes the tries of one push to receive-pack.
type pusher struct {
	transport transport
	store     store // the same repository, for reading
	options   Options
	update    Update
	objects   []Object

	thin          bool   // the request has deltas
	thinFaults    int    // passing faults that requests with deltas have met
	banded        bool   // the server frames its report in a side band
	sent          bool   // by the latest try
	reported      bool   // the server read the latest try, and said no
	hostWords     string // beside its report
	keepersStatus string // in the latest report
	unanswered    bool   // some try was sent, and may have landed
}

func (p *pusher) push(ctx context.Context) error {
	p.thin = slices.ContainsFunc(p.objects, Object.HasDelta)
	err := p.options.retry(ctx, func() error { return p.try(ctx) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	// A refusal may be a lost race too: to a hook, a push on a ref that has just moved looks like a forced one.
	if p.unanswered || failure.Reason(err) == reasonPolicy {
		err = p.settle(ctx, err)
	}
	if p.blamesKeeper(err) {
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
	f, ok := errors.AsType[*failure.Failure](err)
	if !ok || f.Reason == reasonLocked || f.Reason == reasonRateLimited || p.blamesKeeper(err) {
		return false
	}
	if p.reported || !f.Passing {
		return true
	}
	p.thinFaults++
	return p.thinFaults == mostThinFaults
}

// blamesKeeper reports whether a host's policy may have refused an atomic push for its keeper's sake.
// Git gives the status "atomic …" to a ref that only shared another's fate.
func (p *pusher) blamesKeeper(err error) bool {
	return failure.Reason(err) == reasonPolicy && p.keepersStatus != "" && !strings.HasPrefix(p.keepersStatus, "atomic")
}

func (p *pusher) send(ctx context.Context) error {
	p.sent, p.reported = false, false
	err := p.transport.run(ctx, exchange{receivePack, p.request, p.readReport})
	if p.sent && slices.Contains([]string{reasonUnreachable, reasonHostFault, reasonProtocol}, failure.Reason(err)) {
		p.unanswered = true
	}
	return err
}

// request learns from the advertisement whether a ref has moved, so the many
// ways in which hosts word a lost race need not be known.
func (p *pusher) request(a *advertisement) (requestBody, error) {
	u, keeper := p.update, p.update.Keeper
	switch {
	case a.refs[u.Ref] != u.Old:
		return nil, ErrLostRace
	case keeper != nil && (!a.offers("atomic") || a.refs[keeper.Ref].IsZero()):
		return nil, errNotTogether
	case keeper != nil && a.refs[keeper.Ref] != keeper.Old:
		return nil, ErrLostRace
	case !a.offers("report-status"):
		return nil, failure.New(reasonProtocol, "%s cannot report the outcome of a push", p.store).
			Suggest("Use a server that offers report-status, as git does.")
	}
	p.banded = a.offers("side-band-64k")
	p.thin = p.thin && a.takesDeltas()
	p.sent = true

	var m message
	capabilities := a.accept("report-status", "side-band-64k")
	if keeper == nil {
		m.packetf("%s %s %s\x00%s", u.Old, u.New, u.Ref, capabilities)
	} else {
		m.packetf("%s %s %s\x00%s atomic", u.Old, u.New, u.Ref, capabilities)
		m.packetf("%s %s %s", keeper.Old, u.New, keeper.Ref)
	}
	m.WriteString(flush)
	return func(out io.Writer) error {
		if err := m.send(out); err != nil || u.New.IsZero() {
			return err
		}
		return pack.Write(out, p.objects, p.thin)
	}, nil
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

func (p *pusher) readReport(reply *packets) (err error) {
	report, words := reply, ""
	if p.banded {
		var data bytes.Buffer
		words, err = reply.bands(&data)
		report = newPackets(p.store, &data)
	}
	if fatal, ok := errors.AsType[hostError](err); ok {
		p.reported = true
		return refused(p.store, "", string(fatal))
	}
	var problems []string
	taken := false
	_ = report.lines(func(line string) { // what came before a cut or a strange line still counts
		verdict, rest, _ := strings.Cut(line, " ")
		ref, status, _ := strings.Cut(rest, " ")
		switch {
		case verdict == "unpack" && rest != "ok":
			problems = append(problems, line)
		case verdict == "ok" && ref == p.update.Ref:
			taken = true
		case verdict == "ng" && ref == p.update.Ref:
			problems = append(problems, status)
		case verdict == "ng":
			p.keepersStatus = status
		}
	})
	switch {
	case taken:
		p.hostWords = words
		return nil
	case len(problems) > 0:
		p.reported = true
		return refused(p.store, oneLine(strings.Join(problems, "; ")), words)
	}
	return cmp.Or(err, error(hostFault(p.store, "its report leaves out "+p.update.Ref)))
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
		return failure.New(reasonUnconfirmed, problem, p.store, err).
			Suggest("It may have landed. Running the command again is safe.")
	}
	return pushErr
}
