package setup

import (
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/internal/tool/forge"
)

// unknownSiteURL is the site of a repository whose name only the runner knows.
const unknownSiteURL = "https://${{ github.repository_owner }}.github.io/${{ github.event.repository.name }}/"

// A Project is what the workflows need to know.
type Project struct {
	Action       string   // where efgit's Action is: OWNER/REPO@REF
	ActionCommit string   // what that REF stands for; "" if it is not known
	Refs         []string // the builds to publish, each from its own database
	Workspace    Workspace

	Build         string // the user's own shell command that makes the bundle
	Bundle        string // the bundle's path in a checkout
	Source        string // the path of the source file or the deployments folder in a checkout
	SourceCommand string // a shell command that prints the source
	anyAddress    bool   // the source has one ABI for any address
	Indexer       string // "" leaves the name to etherfold
	Fold          string // the user's own shell command that brings $DB up to the tip
	Finality      *int64 // for the fold; nil leaves it to etherfold
	NodeURL       string // a public node, for runs that have no secret
	NodeCap       int64  // the most logs that the node gives in one answer; zero leaves it to etherfold

	Seed       bool
	Page       *bool         // nil until the job has chosen
	SkipIdle   time.Duration // zero publishes every hour
	FloorEvery time.Duration // zero for no steady floor
	Audit      bool          // compare the history with a fold from a second node, once a week
	AppURL     string        // the template of a preview's link to the app
	AppBundle  string        // the URL of the deployed app's bundle
	Sign       bool          // give the job that publishes production the signing key
	Keys       []string      // the project's public keys

	Repo     string // as efgit.toml is to name it
	DataRepo string // OWNER/REPO, if the branch is in another repository than the code
	Mirrors  []Mirror
	Branch   string
	SiteRoot string
	Prefix   string
	SiteURL  string // ends in a slash
	Artifact bool   // Pages deploys an artifact, and not the branch
}

// Uses returns the value of "uses" for efgit's Action.
func (p Project) Uses() string {
	name, ref, _ := strings.Cut(p.Action, "@")
	if p.ActionCommit == "" || p.ActionCommit == ref {
		return p.Action
	}
	return name + "@" + p.ActionCommit + " # " + ref
}

// A Database is how the hourly workflow tells one ref's database from the others.
type Database struct {
	Ref      string
	N        int    // for the ids of its steps
	Dir      string // in the job that publishes
	Artifact string
}

// Databases returns one for each ref.
func (p Project) Databases() []Database {
	var all []Database
	for i, ref := range p.Refs {
		// An artifact's name cannot hold a slash, and a ref's cannot hold a tilde.
		artifact := "efgit-db-" + strings.ReplaceAll(ref, "/", "~")
		all = append(all, Database{Ref: ref, N: i + 1, Dir: ".efgit/" + strconv.Itoa(i+1), Artifact: artifact})
	}
	return all
}

// MaxAge returns the age at which the monitor takes an entry for stale.
func (p Project) MaxAge() time.Duration { return project.MaxAge(p.SkipIdle) }

// Environment returns the name of the environment that holds the signing key. Any branch's workflow can read a
// repository's own secrets, and so can that of a pull request from one. An environment can be kept to the default branch.
func (Project) Environment() string { return "efgit-signing" }

// AsksForDeploy reports whether a push is not enough for the site to change. One with a user's token starts a build.
func (p Project) AsksForDeploy() bool { return p.Artifact || p.DataRepo == "" }

// A Mirror is a further repository that gets every write.
type Mirror struct {
	forge.Repository
	Address string // as efgit.toml is to name it
	Secret  string // the name of the secret that holds its token
}

// URL returns the mirror's clone URL, with token as its password.
func (m Mirror) URL(token string) string {
	return strings.Replace(m.String(), "://", "://efgit:"+token+"@", 1) + ".git"
}

// IndexURL returns the address that the app is to read.
func (p Project) IndexURL() string {
	return p.SiteURL + path.Join(p.Prefix, index.FileName)
}

// ShownIndexURL returns IndexURL for people, who cannot evaluate an expression.
func (p Project) ShownIndexURL() string {
	return strings.Replace(p.IndexURL(), unknownSiteURL, "https://OWNER.github.io/REPO/", 1)
}

// Token returns the expression for the token that can write to the branch.
func (p Project) Token() string {
	if p.DataRepo != "" {
		return "${{ secrets.EFGIT_TOKEN }}"
	}
	return "${{ github.token }}"
}

// SourceFile returns where a job has the source, or "" if the project names none.
func (p Project) SourceFile() string {
	if p.Source == "" && p.SourceCommand != "" {
		return ".efgit-source.json"
	}
	return p.Source
}
