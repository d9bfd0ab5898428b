package setup

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// A checklist has the steps that only the project's owner can take, in order.
type checklist []string

func (l *checklist) add(step string, args ...any) { *l = append(*l, fmt.Sprintf(step, args...)) }

func (l *checklist) addIf(applies bool, step string, args ...any) {
	if applies {
		l.add(step, args...)
	}
}

func (p Project) left(hasApp bool) checklist {
	l := p.lacks()
	p.addSecrets(&l)
	if p.Sign {
		p.addSigning(&l)
	}
	p.addPages(&l, hasApp)

	// GitHub rounds each job up to a whole minute. An hour has a job for each ref, and one that publishes.
	const days, monitor, sweep = 30, 24 / 3, 1
	l.add("If the repository is private, mind its minutes: the schedules start %d jobs a month, each billed "+
		"as a minute or more, and the free plan has 2000. A sparser cron line costs less.",
		days*(24*(len(p.Refs)+1)+monitor+sweep))
	l.add("Give the app the index URL, in publication.locations: %s", p.ShownIndexURL())
	l.add(`To stop the deploy of a build that has no snapshot yet, add this step after the app's build:
     - uses: %s
       with:
         command: boot
         url: %s`, p.Uses(), p.ShownIndexURL())
	return l
}

// lacks returns what the project must get before the workflows are right.
func (p Project) lacks() (l checklist) {
	w, fold := p.Workspace, p.FoldCommand().Script
	passesSource := p.SourceFile() != "" || matches(`\s-d\s|--deployments|INDEXING_SOURCE`, fold)
	l.addIf(strings.Contains(fold, "etherfold build") && !passesSource,
		"The fold is given no contracts, which works only if the bundle exports contractsData. "+
			"If it does not, run init again with --source or --source-command.")
	l.addIf(p.Fold == "" && !w.hasEtherfold,
		"No package.json depends on etherfold, and the workflows never fetch it by name. "+
			"Add it to the package that folds, and run init again.")
	l.addIf(p.Build == "" && !w.locked, "Commit a lock file of npm, pnpm, Yarn or Bun, and run init again.")
	l.addIf(p.Build == "" && !w.packageBuilds && !w.rootBuilds,
		`Give %s a script "build" that makes %s, or run init again with --build.`,
		path.Join(w.Package, "package.json"), p.Bundle)
	l.addIf(p.ActionCommit == "",
		"git cannot find %s on origin's forge, so the workflows trust whatever that name comes to mean. "+
			"Run init again once it can, or give a commit after the @.", p.Action)
	return l
}

func (p Project) addSecrets(l *checklist) {
	node, access := "", "Contents"
	if p.NodeURL != "" {
		node = " Without it the fold uses " + p.NodeURL + "."
	}
	if p.Artifact {
		access += " and Actions"
	}
	l.add("Add the secret ETH_NODE_URI, your node's URL, under Settings > Secrets and variables > Actions.%s", node)
	l.addIf(p.Audit, "Add the secret AUDIT_NODE_URI, the URL of a node of another provider.")
	l.addIf(p.DataRepo != "",
		"Add the secret EFGIT_TOKEN too: a fine-grained token with write access to the %s of %s.", access, p.DataRepo)
	for _, mirror := range p.Mirrors {
		l.add("Add the secret %s, a token that can push to %s, and have that host serve the branch %s.",
			mirror.Secret, mirror, p.Branch)
	}
}

// addSigning adds the steps that give the key to the default branch alone.
func (p Project) addSigning(l *checklist) {
	l.addIf(len(p.Keys) == 0,
		`Make a working key and a spare, outside the clone, and give init both public keys. Keep the spare offline.
     efgit keygen --out ~/efgit.key
     efgit keygen --out ~/efgit-spare.key
     efgit init --key PUBLIC --key SPARE`)
	l.add(`In Settings > Environments, create %s. Under "Deployment branches and tags", `+
		`choose "Selected branches and tags", and add only the default branch. `+
		`A private repository needs a paid plan for this.`, p.Environment())
	l.add(`Give that environment the secret EFGIT_SIGNING_KEY. `+
		`Do not make it a repository's secret, which any branch's workflow can read.
     gh secret set EFGIT_SIGNING_KEY --env %s <~/efgit.key`, p.Environment())
	l.add("Require a review for changes to the default branch and to each published ref. " +
		"Whoever can push to one of them chooses what is signed.")
	l.add("Once a run has signed the publication, give the app the public keys of efgit.toml, as its keys.")
}

func (p Project) addPages(l *checklist, hasApp bool) {
	site, spared := cmp.Or(p.DataRepo, "the repository"), path.Join(p.SiteRoot, p.Prefix)
	if p.Prefix == "" {
		spared = "publication.json, efgit*, bodies, previews (one a line)"
	}
	// The common deployers by default delete what is not theirs.
	l.addIf(hasApp, `Keep the app's deployer from deleting the publication: "--add" for gh-pages; `+
		`"keep_files: true" for peaceiris/actions-gh-pages; `+
		`"clean-exclude: %s" and "force: false" for JamesIves/github-pages-deploy-action.`, spared)
	l.addIf(p.Artifact && p.DataRepo != "",
		"Move %s to %s on the default branch of %s.", deployToMove, workflowsDir, site)
	l.addIf(p.Artifact, `In Settings > Pages of %s, choose the source "GitHub Actions".`, site)
	l.add(`Push efgit.toml and the workflows to the default branch, and run "efgit hourly" from the Actions tab.`)
	l.addIf(!p.Artifact, `Once the branch exists, choose "Deploy from a branch", %s and /%s in Settings > Pages of %s.`,
		p.Branch, p.SiteRoot, site)
	l.addIf(strings.Contains(p.SiteURL, ".github.io/"),
		"If the site has a custom domain or another address, run init again with --site-url. "+
			"A browser does not follow github.io's redirect to it.")
}
