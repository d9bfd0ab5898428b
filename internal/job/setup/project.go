package setup

import (
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/forge"
)

// unknownSiteURL is the site of a repository whose name only the runner knows.
const unknownSiteURL = "https://${{ github.repository_owner }}.github.io/${{ github.event.repository.name }}/"

// A Project is what the workflows need to know.
type Project struct {
	Action     string   // where efgit's Action is: OWNER/REPO@REF
	Refs       []string // the builds to publish, each from its own database
	Build      string   // the shell command that makes the bundle
	Bundle     string   // the bundle's path in a checkout
	Source     string   // the path of the source file or the deployments folder in a checkout
	Indexer    string   // "" leaves the name to etherfold
	Fold       string   // the shell command that brings $DB up to the tip
	Finality   *int64   // for the fold; nil leaves it to etherfold
	NodeURL    string   // a public node, for runs that have no secret
	Seed       bool
	FloorEvery time.Duration // zero for no steady floor
	Audit      bool          // compare the history with a fold from a second node, once a week
	AppURL     string        // the template of a preview's link to the app

	DataRepo string // OWNER/REPO, if the branch is in another repository than the code
	Mirrors  []Mirror
	Branch   string
	SiteRoot string
	Prefix   string
	SiteURL  string // ends in a slash
	Artifact bool   // Pages deploys an artifact, and not the branch
}

// A Mirror is a further repository that gets every write.
type Mirror struct {
	forge.Repository
	Secret string // the name of the secret that holds its token
}

// mirrorSecret names the secret of a project's first mirror, its second, and so on.
func mirrorSecret(position int) string {
	if position == 1 {
		return "EFGIT_MIRROR_TOKEN"
	}
	return "EFGIT_MIRROR_TOKEN_" + strconv.Itoa(position)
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

// Contents returns the access to the code's repository that a job needs to build and publish.
func (p Project) Contents() string {
	if p.DataRepo != "" {
		return "read"
	}
	return "write"
}

// Manual returns the expression for an input of a manual run. Of several refs, only the chosen one gets it.
func (p Project) Manual(input string) string {
	if len(p.Refs) > 1 {
		return "${{ matrix.ref == inputs.ref && inputs." + input + " || '' }}"
	}
	return "${{ inputs." + input + " }}"
}
