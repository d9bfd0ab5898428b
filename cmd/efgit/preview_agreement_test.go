package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/forgetest"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/verify"
)

// A pullRequest is one preview's life beside a production that keeps moving, and what a reviewer should be told.
type pullRequest struct {
	t      *testing.T
	dir    string
	github *forgetest.GitHub
	dice   *rand.Rand
	hours  int
	steps  int

	running int              // the version of the processor that production published last
	commits map[int][]string // production's publications of each version, less those that were rolled back
	names   map[int]string   // the generation of each version

	pushed         []int
	head, baseline int
}

func TestTheCommentDiffAndThePageAgree(t *testing.T) {
	t.Parallel()
	tab := browser.Chromium(t).Open(t, "about:blank")
	for seed := range needs.Size[uint64](1, 2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newPullRequest(t, seed)
			site, end, err := startServe("--repo", filepath.Join(p.dir, "site.git"))
			p.check(err)
			defer end()

			p.publish()
			p.push()
			// Each kind of step comes once, or twice in a long run, in an order that the seed decides.
			steps := []func(){p.push, p.revert, p.publish, p.release, p.rollBack}
			for _, i := range p.dice.Perm(needs.Size(1, 2) * len(steps)) {
				steps[i%len(steps)]()
				p.compareAnswers(tab.In(t), site)
			}
		})
	}
}

func newPullRequest(t *testing.T, seed uint64) *pullRequest {
	p := &pullRequest{t: t, dir: t.TempDir(), github: forgetest.NewGitHub(), dice: rand.New(rand.NewPCG(seed, 0))}
	p.hours, p.running, p.commits, p.names = 2, 1, map[int][]string{}, map[int]string{}
	t.Cleanup(p.github.Close)
	p.github.SetPullRequest(42, forgetest.PullRequest{})
	p.check(testrepos.NewBare(filepath.Join(p.dir, "site.git")))
	return p
}

func (p *pullRequest) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// run runs a command a minute after the one before, and decodes its JSON.
func (p *pullRequest) run(report any, args ...string) {
	p.t.Helper()
	p.steps++
	if args[0] != "diff" {
		p.t.Log(args)
		args = append(args, "--now", format.Time(time.Date(2026, time.October, 1, 0, p.steps, 0, 0, time.UTC)))
	}
	cmd := efgit(append(args, "--repo", "site.git", "--json")...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	cmd.Env = isolated("GITHUB_SERVER_URL="+p.github.URL, "GITHUB_API_URL=", "GITHUB_EVENT_PATH=", "GITHUB_BASE_REF=",
		"GITHUB_REPOSITORY="+forgetest.Repository, "GITHUB_TOKEN="+forgetest.JobToken)
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	p.check(json.Unmarshal(out, report))
}

// fold brings a version's database up to the chain's tip.
func (p *pullRequest) fold(version int) string {
	path := filepath.Join(p.dir, fmt.Sprintf("v%d.db", version))
	folded, err := testrepos.Sample{Path: path, Version: version}.FoldTo(p.hours)
	p.check(err)
	p.names[version] = folded.Generation
	return path
}

// publish also corrects, which ends a hold and lets the database that was rolled back in again.
func (p *pullRequest) publish() {
	p.hours += 1 + p.dice.IntN(3)
	var report struct{ Commit string }
	p.run(&report, "publish", "--db", p.fold(p.running), "--page", "--correct")
	p.commits[p.running] = append(p.commits[p.running], report.Commit)
}

// release gives production another bundle, which may be one that it has had.
func (p *pullRequest) release() {
	p.running = 1 + (p.running+p.dice.IntN(2))%3
	p.publish()
}

func (p *pullRequest) rollBack() {
	for len(p.commits[p.running]) < 2 {
		p.publish()
	}
	p.commits[p.running] = p.commits[p.running][:1]
	p.run(new(any), "rollback", p.names[p.running], "--to", p.commits[p.running][0])
}

func (p *pullRequest) push() { p.preview(1 + p.dice.IntN(5)) }

func (p *pullRequest) revert() { p.preview(p.pushed[max(0, len(p.pushed)-2)]) }

func (p *pullRequest) preview(version int) {
	p.hours += p.dice.IntN(2)
	p.run(new(any), "preview", "publish", "--pr", "42", "--db", p.fold(version), "--comment")
	p.pushed, p.head, p.baseline = append(p.pushed, version), version, p.running
}

func (p *pullRequest) compareAnswers(tab browser.Tab, site string) {
	var diff struct {
		A, B string
		verify.Difference
	}
	p.run(&diff, "diff", "production", "pr-42")
	head, baseline := p.names[p.head], p.names[p.baseline]
	if !strings.Contains(diff.A, baseline) || !strings.Contains(diff.B, head) {
		p.t.Fatalf("diff compares %s with %s, want %s and %s", diff.A, diff.B, baseline, head)
	}
	// Versions differ only in what they pay for a pumpkin. Any other change would be the chain's.
	players := diff.Entities[0]
	othersDiffer := players.Added+players.Removed > 0 || diff.Entities[1].Differs() || diff.Entities[2].Differs()
	if !diff.SameBlock || othersDiffer || players.Differs() != (p.head != p.baseline) {
		p.t.Fatalf("from version %d to version %d, diff gives %+v", p.baseline, p.head, diff)
	}

	comment := p.github.Comments()[0].Body
	for _, want := range []string{
		"| `" + format.Short(head) + "` (latest)",
		"Against production's generation `" + format.Short(baseline) + "`",
		fmt.Sprintf("Both are read at block %d,", diff.BlockA),
		fmt.Sprintf("| `player` | %d | %d | 0 | 0 | %d |", players.RowsA, players.RowsB, players.Changed),
	} {
		if !strings.Contains(comment, want) {
			p.t.Fatalf("the comment lacks %q:\n%s", want, comment)
		}
	}

	counts := "No declaration or row differs"
	if players.Differs() {
		const text = "0 added · 0 removed · %d changed %d rows in production, %d in the preview"
		counts = fmt.Sprintf(text, players.Changed, players.RowsA, players.RowsB)
	}
	tab.Visit(site + "previews/pr-42/")
	pair := format.Short(head) + " against production's " + format.Short(baseline)
	tab.Await("#difference", pair+", both at block "+humanize.Comma(diff.BlockA), counts)
	tab.Await("#generations .choice:has(:checked)", format.Short(head))
}
