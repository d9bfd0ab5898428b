package setup

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	noContracts = "The fold is given no contracts, which works only if the bundle exports contractsData. " +
		"If it does not, run init again with --source or --source-command."
	runHourly    = `Push efgit.toml and the workflows to the default branch, and run "efgit hourly" from the Actions tab.`
	otherAddress = "If the site has a custom domain or another address, run init again with --site-url. " +
		"A browser does not follow github.io's redirect to it."
)

// left returns the steps that only the project's owner can take, in order.
func (p Project) left(hasApp bool) []string {
	steps := slices.Concat(p.lacks(), p.secrets(), p.signing())
	if hasApp {
		steps = append(steps, p.exclusions())
	}
	steps = append(steps, p.pages()...)
	if strings.Contains(p.SiteURL, ".github.io/") {
		steps = append(steps, otherAddress)
	}
	return append(
		steps,
		p.cost(),
		"Give the app the index URL, in publication.locations: "+p.ShownIndexURL(),
		p.bootStep(),
	)
}

// lacks returns what the project must get before the workflows are right.
func (p Project) lacks() []string {
	var steps []string
	w := p.Workspace
	fold := p.FoldCommand().Script
	passesSource := p.SourceFile() != "" || matches(`\s-d\s|--deployments|INDEXING_SOURCE`, fold)
	if strings.Contains(fold, "etherfold build") && !passesSource {
		steps = append(steps, noContracts)
	}
	if p.Fold == "" && !w.hasEtherfold {
		steps = append(steps, "No package.json depends on etherfold, and the workflows never fetch it by name. "+
			"Add it to the package that folds, and run init again.")
	}
	if p.Build == "" && !w.locked {
		steps = append(steps, "Commit a lock file of npm, pnpm, Yarn or Bun, and run init again.")
	}
	if p.Build == "" && !w.packageBuilds && !w.rootBuilds {
		const step = `Give %s a script "build" that makes %s, or run init again with --build.`
		steps = append(steps, fmt.Sprintf(step, path.Join(w.Package, "package.json"), p.Bundle))
	}
	if p.ActionCommit == "" {
		const step = "git cannot find %s on origin's forge, so the workflows trust whatever that name comes to mean. " +
			"Run init again once it can, or give a commit after the @."
		steps = append(steps, fmt.Sprintf(step, p.Action))
	}
	return steps
}

// bootStep offers the step that stops the deploy of an app whose tabs would find no snapshot.
func (p Project) bootStep() string {
	const step = `To stop the deploy of a build that has no snapshot yet, add this step after the app's build:
     - uses: %s
       with:
         command: boot
         url: %s`
	return fmt.Sprintf(step, p.Uses(), p.ShownIndexURL())
}

func (p Project) secrets() []string {
	steps := []string{"Add the secret ETH_NODE_URI, your node's URL, under Settings > Secrets and variables > Actions."}
	if p.NodeURL != "" {
		steps[0] += " Without it the fold uses " + p.NodeURL + "."
	}
	if p.Audit {
		steps = append(steps, "Add the secret AUDIT_NODE_URI, the URL of a node of another provider.")
	}
	if p.DataRepo != "" {
		access := "Contents"
		if p.Artifact {
			access += " and Actions"
		}
		const step = "Add the secret EFGIT_TOKEN too: a fine-grained token with write access to the %s of %s."
		steps = append(steps, fmt.Sprintf(step, access, p.DataRepo))
	}
	for _, mirror := range p.Mirrors {
		const step = "Add the secret %s, a token that can push to %s, and have that host serve the branch %s."
		steps = append(steps, fmt.Sprintf(step, mirror.Secret, mirror, p.Branch))
	}
	return steps
}

// signing returns the steps that give the key to the default branch alone.
func (p Project) signing() []string {
	if !p.Sign {
		return nil
	}
	const (
		makeKeys = `Make a working key and a spare, outside the clone, and give init both public keys. Keep the spare offline.
     efgit keygen --out ~/efgit.key
     efgit keygen --out ~/efgit-spare.key
     efgit init --key PUBLIC --key SPARE`
		makeEnvironment = `In Settings > Environments, create %s. Under "Deployment branches and tags", ` +
			`choose "Selected branches and tags", and add only the default branch. A private repository needs a paid plan for this.`
		addSecret = `Give that environment the secret EFGIT_SIGNING_KEY. ` +
			`Do not make it a repository's secret, which any branch's workflow can read.
     gh secret set EFGIT_SIGNING_KEY --env %s <~/efgit.key`
		protect = "Require a review for changes to the default branch and to each published ref. " +
			"Whoever can push to one of them chooses what is signed."
		pin = "Once a run has signed the publication, give the app the public keys of efgit.toml, as its keys."
	)
	var steps []string
	if len(p.Keys) == 0 {
		steps = append(steps, makeKeys)
	}
	return append(
		steps,
		fmt.Sprintf(makeEnvironment, p.Environment()),
		fmt.Sprintf(addSecret, p.Environment()),
		protect,
		pin,
	)
}

func (p Project) pages() []string {
	site := cmp.Or(p.DataRepo, "the repository")
	if !p.Artifact {
		const step = `Once the branch exists, choose "Deploy from a branch", %s and /%s in Settings > Pages of %s.`
		return []string{runHourly, fmt.Sprintf(step, p.Branch, p.SiteRoot, site)}
	}
	var steps []string
	if p.DataRepo != "" {
		const step = "Move %s to %s on the default branch of %s."
		steps = append(steps, fmt.Sprintf(step, deployToMove, workflowsDir, site))
	}
	return append(steps, fmt.Sprintf(`In Settings > Pages of %s, choose the source "GitHub Actions".`, site), runHourly)
}

// exclusions gives the settings of the common deployers, which by default delete what is not theirs.
func (p Project) exclusions() string {
	spared := path.Join(p.SiteRoot, p.Prefix)
	if p.Prefix == "" {
		spared = "publication.json, efgit*, bodies, previews (one a line)"
	}
	return `Keep the app's deployer from deleting the publication: "--add" for gh-pages; ` +
		`"keep_files: true" for peaceiris/actions-gh-pages; ` +
		`"clean-exclude: ` + spared + `" and "force: false" for JamesIves/github-pages-deploy-action.`
}

// cost says what the schedules take of a private repository's minutes. GitHub rounds each job up to a whole minute.
func (p Project) cost() string {
	const days = 30
	hourly := 24 * days * (len(p.Refs) + 1) // a job for each ref, and one that publishes
	monitor := 24 / 3 * days
	sweep := days
	const step = "If the repository is private, mind its minutes: the schedules start %d jobs a month, each billed " +
		"as a minute or more, and the free plan has 2000. A sparser cron line costs less."
	return fmt.Sprintf(step, hourly+monitor+sweep)
}
