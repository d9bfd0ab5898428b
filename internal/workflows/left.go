package workflows

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// ShownIndexURL returns IndexURL for people, who cannot evaluate an expression.
func (p Project) ShownIndexURL() string {
	return strings.Replace(p.IndexURL(), DefaultSiteURL, "https://OWNER.github.io/REPO/", 1)
}

// Left returns the steps that only the project's owner can take, in order.
func (p Project) Left(hasApp bool) []string {
	site := cmp.Or(p.DataRepo, "the repository")
	steps := []string{"Add the secret ETH_NODE_URI, your node's URL, under Settings > Secrets and variables > Actions."}
	if p.NodeURL != "" {
		steps[0] += " Without it the fold uses " + p.NodeURL + "."
	}
	if p.DataRepo != "" {
		access := "Contents"
		if p.Artifact {
			access += " and Actions"
		}
		steps = append(
			steps,
			fmt.Sprintf(
				"Add the secret EFGIT_TOKEN too: a fine-grained token with write access to the %s of %s.",
				access,
				site,
			),
		)
	}
	if p.DataRepo != "" && p.Artifact {
		steps = append(
			steps,
			fmt.Sprintf("Move %s to .github/workflows/ on the default branch of %s.", strayDeploy, site),
		)
	}
	if hasApp {
		steps = append(steps, p.exclusions())
	}
	run := `Push the workflows to the default branch, and run "efgit hourly" from the Actions tab.`
	if p.Artifact {
		steps = append(steps, fmt.Sprintf(`In Settings > Pages of %s, choose the source "GitHub Actions".`, site), run)
	} else {
		steps = append(
			steps,
			run,
			fmt.Sprintf(
				`Once the branch exists, choose "Deploy from a branch", %s and /%s in Settings > Pages of %s.`,
				p.Branch,
				p.SiteRoot,
				site,
			),
		)
	}
	if p.SiteURL == DefaultSiteURL {
		steps = append(steps, "If the site is not at https://OWNER.github.io/REPO/, correct its URL in the workflows.")
	}
	return append(steps, "Give the app the index URL, in publication.locations: "+p.ShownIndexURL())
}

// exclusions gives the settings of the common deployers, which by default delete what is not theirs.
func (p Project) exclusions() string {
	spared := path.Join(p.SiteRoot, p.Prefix)
	if p.Prefix == "" {
		spared = "publication.json, efgit*, bodies, previews (one a line)"
	}
	return `Keep the app's deployer from deleting the publication: "--add" for gh-pages; "keep_files: true" for peaceiris/actions-gh-pages; ` +
		`"clean-exclude: ` + spared + `" and "force: false" for JamesIves/github-pages-deploy-action.`
}
