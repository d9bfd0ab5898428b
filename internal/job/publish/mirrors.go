package publish

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
)

// An Outcome is what an act gave at one repository.
type Outcome[T any] struct {
	Repo  string // its path or URL; as it was given if it could not be opened
	Name  string // for people: the branch and the repository
	Value T      // of no use if there is an error
	Err   error
}

// On opens a repository's branch, and runs act on it.
func On[T any](ctx context.Context, repo gitlayout.Options, act func(*gitlayout.Branch) (T, error)) Outcome[T] {
	b, err := gitlayout.Open(ctx, repo)
	if err != nil {
		return Outcome[T]{Repo: repo.Repo, Name: repo.Repo, Err: err}
	}
	defer b.Close()
	return outcomeOf(b, act)
}

func outcomeOf[T any](b *gitlayout.Branch, act func(*gitlayout.Branch) (T, error)) Outcome[T] {
	value, err := act(b)
	return Outcome[T]{Repo: b.Repo(), Name: b.String(), Value: value, Err: err}
}
