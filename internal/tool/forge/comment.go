package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// LongestComment is the most bytes that a comment's text may have. GitHub takes
// 65,536 characters, and the marker needs some of them.
const LongestComment = 60_000

// mostPages ends a listing whose links lead in a circle.
const mostPages = 200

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
		kept, err = c.findComment(ctx, address+"?per_page=100", func(other comment) bool {
			return strings.EqualFold(other.User.Login, self) && strings.HasPrefix(other.Body, marker)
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

var nextLink = regexp.MustCompile(`<([^>]+)>\s*;\s*rel="next"`)

// findComment returns the oldest comment that matches, or the zero comment.
func (c *Client) findComment(ctx context.Context, address string, matches func(comment) bool) (comment, error) {
	for range mostPages {
		var page []comment
		header, err := c.call(ctx, http.MethodGet, address, nil, &page)
		if err != nil {
			return comment{}, err
		}
		for _, other := range page {
			if matches(other) {
				return other, nil
			}
		}
		next := nextLink.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
		if next == nil {
			return comment{}, nil
		}
		if !sameOrigin(next[1], address) {
			return comment{}, fmt.Errorf("%s puts its next page on another server, at %s", address, next[1])
		}
		address = next[1]
	}
	return comment{}, fmt.Errorf("the pull request has more than %d pages of comments", mostPages)
}

// self returns the login under which the token comments.
func (c *Client) self(ctx context.Context) (string, error) {
	var user account
	_, err := c.call(ctx, http.MethodGet, c.access.API+"/user", nil, &user)
	if !Denied(err) || c.access.Token == "" || strings.HasSuffix(c.access.API, giteaAPI) {
		return user.Login, err
	}
	// A GitHub App's token, such as a job's own, is not a user's. Only GraphQL names the app.
	var answer struct{ Data struct{ Viewer account } }
	_, err = c.call(ctx, http.MethodPost, c.graphQL(), map[string]string{"query": "{viewer{login}}"}, &answer)
	if app := answer.Data.Viewer.Login; app != "" {
		return strings.TrimSuffix(app, "[bot]") + "[bot]", nil
	}
	if Unavailable(err) {
		return "", err
	}
	return "github-actions[bot]", nil
}
