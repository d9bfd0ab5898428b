package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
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

// openForge connects to a source repository. Its address may come from the branch, where others write,
// so it gets the token of data, the first repository, only if both are on one host.
func openForge(ctx context.Context, sourceRepo string, data gitlayout.Options) (*forge.Client, error) {
	source, err := forge.ParseRepository(sourceRepo)
	if err != nil {
		return nil, fmt.Errorf("the source repository is %w", err)
	}
	access := forge.CurrentJob().Access(source)
	if host, err := forge.ParseRepository(data.Repo); err == nil && source.On(host.Server) {
		access.Token = cmp.Or(access.Token, data.Token)
	}
	access.RetryFor, access.Warn = data.RetryFor, data.Warn
	return forge.Open(ctx, source, access)
}
