package forge

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// A PullRequest is one as the API and a job's event both describe it.
type PullRequest struct {
	Number   int
	State    string
	ClosedAt time.Time `json:"closed_at"`
	User     account
	Head     side
	Base     side
}

type account struct {
	Login string
}

type side struct {
	SHA  string
	Repo struct{ ID int64 } // null once a fork is deleted
}

// Closed reports whether the pull request is closed, merged or not.
func (p PullRequest) Closed() bool {
	return p.State == "closed"
}

// FromFork reports whether the pull request's jobs get a read-only token and no
// secrets. GitHub treats Dependabot's branches so too.
func (p PullRequest) FromFork() bool {
	return p.Head.Repo.ID != p.Base.Repo.ID || p.User.Login == "dependabot[bot]"
}

// PullRequest asks for a pull request. An answer that does not say whether it is
// open, or when it was closed, is an error.
func (c *Client) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	var p PullRequest
	address := c.endpoint("/pulls/%d", number)
	if err := c.call(ctx, http.MethodGet, address, nil, &p); err != nil {
		return PullRequest{}, err
	}
	if known := p.State == "open" || p.Closed() && !p.ClosedAt.IsZero(); !known {
		return PullRequest{}, fmt.Errorf("%s gives the state %q and no closing time", address, p.State)
	}
	return p, nil
}
