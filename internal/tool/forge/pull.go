package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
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

// LongestComment is the most bytes that a comment's text may have. GitHub takes
// 65,536 characters, and the marker needs some of them.
const LongestComment = 60_000

type comment struct {
	ID      int
	Body    string
	User    account
	HTMLURL string `json:"html_url"`
}

// KeepComment makes text the content of the token's own comment on a topic,
// adding that comment to the pull request if there is none, and returns its web
// address. Anyone can copy the marker that names the topic, and a token that
// may write can edit anyone's comment, so the author must match too.
func (c *Client) KeepComment(ctx context.Context, pullRequest int, topic, text string) (string, error) {
	self, err := c.self(ctx)
	if err != nil {
		return "", err
	}
	marker := "<!-- efgit " + url.QueryEscape(topic) + " -->"
	body := marker + "\n" + text
	request := map[string]string{"body": body}
	address := c.endpoint("/issues/%d/comments", pullRequest)
	var kept comment
	// A post whose answer was lost may have been stored, so each attempt looks again.
	err = c.retry(ctx, func() (err error) {
		kept = comment{}
		err = eachPage(ctx, c, address, url.Values{}, func(page []comment) {
			for _, other := range page {
				if kept.ID == 0 && strings.EqualFold(other.User.Login, self) && strings.HasPrefix(other.Body, marker) {
					kept = other
				}
			}
		})
		switch {
		case err != nil:
		case kept.ID == 0:
			_, err = c.send(ctx, http.MethodPost, address, request, &kept)
		case strings.TrimSpace(kept.Body) != strings.TrimSpace(body):
			_, err = c.send(ctx, http.MethodPatch, c.endpoint("/issues/comments/%d", kept.ID), request, &kept)
		}
		return err
	})
	return kept.HTMLURL, err
}

// self returns the login under which the token comments.
func (c *Client) self(ctx context.Context) (string, error) {
	var user account
	err := c.call(ctx, http.MethodGet, c.access.API+"/user", nil, &user)
	if !Denied(err) || c.access.Token == "" || strings.HasSuffix(c.access.API, giteaAPI) {
		return user.Login, err
	}
	// A GitHub App's token, such as a job's own, is not a user's. Only GraphQL names the app.
	var answer struct{ Data struct{ Viewer account } }
	err = c.call(ctx, http.MethodPost, c.graphQL(), map[string]string{"query": "{viewer{login}}"}, &answer)
	if app := answer.Data.Viewer.Login; app != "" {
		return strings.TrimSuffix(app, "[bot]") + "[bot]", nil
	}
	if Unavailable(err) {
		return "", err
	}
	return "github-actions[bot]", nil
}
