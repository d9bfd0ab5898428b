package health

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/tool/span"
	"github.com/efgit/efgit/verify"
)

type entry = history.GenerationStatus

// ofBundle checks that a build of this checkout would find a snapshot.
func (c Chain) ofBundle(ctx context.Context, s *history.Status) Link {
	if c.Bundle == "" {
		return unchecked("no bundle is named: give -p, or processor in %s", project.FileName)
	}
	code, err := c.fetchBundle(ctx, c.Bundle)
	if errors.Is(err, fs.ErrNotExist) {
		return unchecked("%s is not there: build it first", verify.Printable(c.Bundle))
	}
	if err != nil {
		return unchecked("%v", err)
	}
	name, processor := verify.Printable(c.Bundle), identity.Processor(code)
	entries := entriesOf(s, processor)
	switch {
	case len(entries) == 0:
		return broken(verify.NoEntry, "%s, processor %s, has no entry", name, format.Short(processor)).
			next("If the build is up to date, merge it into a published ref, and deploy it after the next hourly run.")
	case c.SourceErr != nil:
		const text = "%s has an entry, but the source cannot be read: %s"
		return unchecked(text, name, format.Explain(c.SourceErr).Problem)
	case c.App.Source == nil:
		const text = "%s has an entry, %s; with no source, its stream is not compared"
		return fine(text, name, describe(newest(entries), s))
	}
	var streams []string
	for _, e := range entries {
		if e.Stream == c.App.Stream() {
			return fine("%s has an entry, %s", name, describe(e, s))
		}
		streams = append(streams, e.Stream)
	}
	if published, found := identity.FinalityOf(streams, c.App.Source.Hashes, c.App.Config); found {
		const problem = "%s is published with finality %d, and this checkout's is %d"
		return broken(verify.StreamMismatch, problem, name, published, c.App.Config.Finality()).
			next("Nothing else differs. Give the app and the fold the same finality.")
	}
	const problem = "%s has no entry on this checkout's stream, %s"
	return broken(verify.StreamMismatch, problem, name, format.Short(c.App.Stream())).
		next("The app and the fold must have the same contracts, events and finality.")
}

func (c Chain) fetchBundle(ctx context.Context, location string) ([]byte, error) {
	return verify.ReadBundle(ctx, verify.BodyOf(c.App.Fetcher, location, ""))
}

// ofRefs checks that the hourly job still publishes each ref.
func (c Chain) ofRefs(s *history.Status) (links []Link) {
	for _, ref := range c.refs(s) {
		links = append(links, c.ofRef(s, ref).named("ref", ref))
	}
	switch {
	case len(links) > 0:
		return links
	case len(s.Generations) == 0:
		return []Link{broken(verify.NoEntry, "the index has no snapshot").next(seeHourly).named("newest", "")}
	}
	return []Link{c.ofAge(newest(s.Generations), seeHourly).named("newest", "")}
}

func (c Chain) refs(s *history.Status) []string {
	if len(c.Refs) > 0 {
		return c.Refs
	}
	return slices.Sorted(maps.Keys(s.Labels))
}

const seeHourly = "See why in the last runs of the hourly job, and that its schedule is not switched off."

func (c Chain) ofRef(s *history.Status, ref string) Link {
	generation := s.Labels[project.LabelOf(ref)]
	at := slices.IndexFunc(s.Generations, func(e entry) bool { return e.Generation == generation })
	if at < 0 {
		return broken(verify.NoEntry, "nothing is published with the label %s", project.LabelOf(ref)).
			next("%s A run by hand needs --label %s.", seeHourly, project.LabelOf(ref))
	}
	return c.ofAge(s.Generations[at], seeHourly)
}

// ofAge checks that an entry is fresh, and can advance.
func (c Chain) ofAge(e entry, ifStale string) Link {
	name, age := "generation "+format.Short(e.Generation), c.Now.Sub(e.Saved())
	published := fmt.Sprintf("%s was published %s ago", name, span.Text(age))
	switch {
	case e.Hold != nil:
		const release = "Once the database is right, run `efgit rollback %s --release`, " +
			"or publish with --correct."
		return broken(publication.Held, "%s is held at cut %d by a rollback", name, e.Cut).
			next(release, format.Short(e.Generation))
	case e.Saved().IsZero():
		return unchecked("the entry of %s does not say when it was published", name)
	case age < -time.Hour:
		return broken(verify.TooOld, "%s claims to be published at %s, in the future", name, e.SavedAt).
			next("Set the publisher's clock right, and publish again.")
	case c.MaxAge == 0:
		return unchecked("%s; give --max-age to say what is too long", published)
	case age > c.MaxAge:
		return broken(verify.TooOld, "%s, and the limit is %s", published, span.Text(c.MaxAge)).next("%s", ifStale)
	}
	return fine("%s, at cut %d", published, e.Cut)
}

// ofApp checks the very build that players have, which no ref may make any longer.
func (c Chain) ofApp(ctx context.Context, s *history.Status) Link {
	if c.AppBundle == "" {
		return unchecked("the deployed bundle's URL is not known: give app-bundle in %s", project.FileName)
	}
	const checkURL = "Check that app-bundle is the URL of the deployed app's processor."
	code, err := c.fetchBundle(ctx, c.AppBundle)
	if err != nil {
		return unchecked("%v", err).next(checkURL)
	}
	if bytes.HasPrefix(bytes.TrimSpace(code), []byte("<")) {
		return unchecked("%s is a web page, and not a bundle", verify.Printable(c.AppBundle)).next(checkURL)
	}
	const redeploy = "Deploy a build of a published ref, or add the deployed build's tag to ref, and run `efgit init`."
	processor := identity.Processor(code)
	entries := entriesOf(s, processor)
	if len(entries) == 0 {
		const problem = "the deployed processor, %s, has no entry"
		return broken(verify.NoEntry, problem, format.Short(processor)).next(redeploy)
	}
	e := newest(entries)
	ifStale := redeploy
	if len(history.LabelsOf(e.Generation, s.Labels)) > 0 {
		ifStale = seeHourly
	}
	link := c.ofAge(e, ifStale)
	isBehind := func(other entry) bool { return c.ofAge(other, "").State != OK }
	if link.State == OK && slices.ContainsFunc(entries, isBehind) {
		const text = "the deployed processor is fresh on only some of its streams, and a bundle does not name its own"
		return unchecked(text).next("Run `efgit boot` with the deployed bundle, that build's --source, and --max-age.")
	}
	return link
}

func entriesOf(s *history.Status, processor string) []entry {
	return slices.DeleteFunc(slices.Clone(s.Generations), func(e entry) bool { return e.Processor != processor })
}

func newest(entries []entry) entry {
	return slices.MaxFunc(entries, func(a, b entry) int { return a.Saved().Compare(b.Saved()) })
}

func describe(e entry, s *history.Status) string {
	name := "generation " + format.Short(e.Generation)
	if labels := history.LabelsOf(e.Generation, s.Labels); len(labels) > 0 {
		return name + " (" + strings.Join(labels, ", ") + ")"
	}
	return name
}
