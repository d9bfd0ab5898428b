package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/forge"
)

// PreviewOf returns the preview of a pull request, or the one with a name. Its source repository is by default the CI's own.
func PreviewOf(pr int, name, sourceRepo string) (preview.ID, error) {
	if pr == 0 && name == "" {
		return preview.ID{}, format.Refuse(format.Usage, "give --pr, the number of a pull request, or --name")
	}
	source, err := SourceRepo(cmp.Or(sourceRepo, forge.CurrentJob().Repository))
	return preview.ID{Name: cmp.Or(name, fmt.Sprint("pr-", pr)), SourceRepo: source, PR: pr}, err
}

// SourceRepo returns a repository in the one form that previews record. OWNER/NAME is on the CI's forge.
func SourceRepo(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	if strings.Count(given, "/") == 1 && !strings.Contains(given, ":") {
		given = forge.CurrentJob().Server + "/" + given
	}
	r, err := forge.ParseRepository(given)
	if err != nil {
		return "", format.Refuse(format.Usage, "--source-repo is %v", err)
	}
	return r.String(), nil
}

// HeadCommit returns the latest commit of a preview's pull request, or "" if that did not start the CI's job.
// The job's own commit is a trial merge, which the pull request does not show.
func HeadCommit(id preview.ID) string {
	pull, ok := forge.CurrentJob().PullRequest()
	if !ok || pull.Number != id.PR {
		return ""
	}
	return pull.Head.SHA
}
