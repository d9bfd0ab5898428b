package health

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/internal/tool/span"
	"github.com/efgit/efgit/verify"
)

// MirrorBehind means that a mirror lacks an entry, a rollback or a correction of the first repository. The next
// publish brings it up to date.
const MirrorBehind = "mirror-behind"

const (
	mirrorPatience = 30 * time.Second
	// hostDelay is how long GitHub Pages may take to build a site, and then to let go of what it has cached.
	hostDelay = 20 * time.Minute
)

// ofHistory checks that no other tool has harmed the branch.
func ofHistory(tip *gitlayout.Tip, s *history.Status) Link {
	switch {
	case s.Damage != "":
		return broken(gitlayout.Damaged, "%s", s.Damage).next("Run `%s`.", tip.Branch.Command("restore"))
	case !s.Keeper:
		return unchecked("it has no keeper, so a forced push would go unnoticed").
			next("A host that takes the ref %s gets it with the next write.", tip.Branch.Keeper())
	}
	return fine("no other tool has harmed the publication")
}

// ofSite checks that the host serves what the branch has.
func (c Chain) ofSite(ctx context.Context, tip *gitlayout.Tip, s *history.Status) Link {
	switch {
	case c.SiteURL == "":
		return unchecked("its URL is not known: give site-url in %s", project.FileName)
	case s.Damage != "" || len(s.Generations) == 0:
		return unchecked("the branch has no sound publication to compare it with")
	}
	url := verify.Printable(c.SiteURL)
	err := publish.Look(ctx, c.App.Fetcher, c.SiteURL, tip)
	if err == nil {
		return fine("%s serves the branch", url)
	}
	if _, isNetwork := errors.AsType[net.Error](err); isNetwork {
		return unchecked("it cannot be reached: %v", err)
	}
	if off := publish.CheckPages(ctx, c.SiteURL, tip.Branch.Options); off != nil {
		return linkOf(off)
	}
	if format.Reason(err) == verify.CORSRedirect {
		return linkOf(err)
	}
	link := broken(publish.NotServed, "%s does not serve the branch: %s", url, format.Explain(err).Problem)
	if age := c.Now.Sub(s.Written); age < hostDelay {
		return link.next("The last push was only %s ago. `efgit wait` waits for the host.", span.Text(max(age, 0)))
	}
	return link.next(
		"See whether the host's last deploy failed, and that it serves this branch and folder at that URL.",
	)
}

// ofMirror checks that a publication would have nothing to bring to a mirror.
func ofMirror(ctx context.Context, first *gitlayout.Tip, o gitlayout.Options) Link {
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	o.RetryFor = time.Nanosecond
	name := verify.Printable(o.Repo)
	mirror, err := published.Location{Branch: o}.Open(ctx)
	if err != nil {
		return unchecked("%s cannot be read: %s", name, format.Explain(err).Problem).named("mirror", name)
	}
	defer mirror.Close()
	name = mirror.Branch.Repo()
	link, err := compareMirror(ctx, first, mirror.Tip)
	if err != nil {
		link = linkOf(err)
		link.Message = name + ": " + link.Message
	}
	return link.named("mirror", name)
}

func compareMirror(ctx context.Context, first, mirror *gitlayout.Tip) (Link, error) {
	if err := mirror.CheckUndamaged(ctx); err != nil {
		return Link{}, err
	}
	decided, err := first.State(ctx, "")
	if err != nil {
		return Link{}, err
	}
	if len(decided.Entries()) == 0 {
		return unchecked("the branch has no publication to compare %s with", mirror.Branch.Repo()), nil
	}
	has, err := mirror.State(ctx, "")
	if err != nil {
		return Link{}, err
	}
	wanted, err := has.Follow(decided)
	if err != nil {
		return Link{}, err
	}
	for want := range wanted.Lines() {
		got := has.Line(want.Key)
		var lack string
		switch {
		case got.Epoch < want.Epoch:
			lack = "has missed a rollback or a correction of " + format.Short(want.Key)
		case got.Entry.ContentHash() != want.Entry.ContentHash():
			lack = "lacks the latest entry of " + format.Short(want.Key)
		default:
			continue
		}
		return broken(MirrorBehind, "%s %s", mirror.Branch.Repo(), lack).
			next("The next publish catches it up. If none does, see what the hourly job says of this mirror."), nil
	}
	return fine("%s has every entry", mirror.Branch.Repo()), nil
}
