package review

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/forge"
)

// Forges is how a run reaches the source repositories of previews.
type Forges struct {
	Job forge.Job
	// Data is the first repository that the run writes to. Its token serves a forge on the same host.
	Data gitlayout.Options
}

// CurrentForges returns the forges as the CI job that this process is part of reaches them.
func CurrentForges(data gitlayout.Options) Forges { return Forges{Job: forge.CurrentJob(), Data: data} }

// open connects to a source repository. Its address may come from the branch,
// where others write, so it gets a token only if the token is its host's.
func (f Forges) open(ctx context.Context, sourceRepo string) (*forge.Client, error) {
	source, err := forge.ParseRepository(sourceRepo)
	if err != nil {
		return nil, fmt.Errorf("the source repository is %w", err)
	}
	access := f.Job.Access(source)
	if access.Token == "" && f.hostsData(ctx, source) {
		access.Token = f.Data.Token
	}
	access.RetryFor, access.Warn = f.Data.RetryFor, f.Data.Warn
	return forge.Open(ctx, source, access)
}

func (f Forges) hostsData(ctx context.Context, source forge.Repository) bool {
	// Opening the branch turns a remote's name into its URL.
	b, err := gitlayout.Open(ctx, f.Data)
	if err != nil {
		return false
	}
	defer b.Close()
	data, err := forge.ParseRepository(b.Repo())
	return err == nil && source.On(data.Server)
}
