package setup

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/efgit/efgit/internal/tool/forge"
)

// pins are the commits of the actions that the workflows use. Whoever takes over an action can move its tags.
var pins = map[string]string{
	"actions/cache":                 "27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5",
	"actions/checkout":              "de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2",
	"actions/deploy-pages":          "cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0",
	"actions/download-artifact":     "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1",
	"actions/setup-node":            "48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0",
	"actions/upload-artifact":       "043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1",
	"actions/upload-pages-artifact": "fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0",
	"oven-sh/setup-bun":             "0c5077e51419868618aeaa5fe8019c62421857d6 # v2.2.0",
}

// pin returns the value of a step's "uses".
func pin(action string) (string, error) {
	commit, ok := pins[homeOf(action)]
	if !ok {
		return "", fmt.Errorf("the action %s has no pin", action)
	}
	return action + "@" + commit, nil
}

// homeOf returns OWNER/REPO of an action, which may be in a folder of that.
func homeOf(action string) string {
	parts := strings.SplitN(action, "/", 3)
	return strings.Join(parts[:min(2, len(parts))], "/")
}

func isCommit(text string) bool { return matches(`^[0-9a-f]{40}$`, text) }

// actionCommit returns the commit that efgit's own Action, OWNER/REPO@REF, stands for, or "".
// If the forge does not answer, it is the one that the workflows have.
func (c clone) actionCommit(ctx context.Context, action string) string {
	name, ref, _ := strings.Cut(action, "@")
	if isCommit(ref) {
		return ref
	}
	url := remoteURL(ctx, "origin")
	if origin, err := forge.ParseRepository(url); err == nil {
		url = strings.Replace(url, origin.Name, homeOf(name), 1) // with SSH, if origin has that
		if strings.HasPrefix(url, "http") {
			url = origin.Server + "/" + homeOf(name) // without the password that origin's URL may have
		}
		// The runner prefers a tag to a branch. ^{} is the commit of an annotated tag.
		annotated, tag, branch := "refs/tags/"+ref+"^{}", "refs/tags/"+ref, "refs/heads/"+ref
		has, _ := listRemote(ctx, url, annotated, tag, branch)
		if commit := cmp.Or(has[annotated], has[tag], has[branch]); isCommit(commit) {
			return commit
		}
	}
	pinned := `uses: ` + regexp.QuoteMeta(name) + `@([0-9a-f]{40}) # ` + regexp.QuoteMeta(ref) + `\s`
	if match := regexp.MustCompile(pinned).FindStringSubmatch(c.read(hourlyWorkflow)); match != nil {
		return match[1]
	}
	return ""
}
