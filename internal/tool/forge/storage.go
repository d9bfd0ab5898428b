package forge

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// A Cache is an entry of the Actions cache.
type Cache struct {
	ID        int
	CreatedAt time.Time `json:"created_at"`
}

// Caches returns the entries that runs for a ref have saved under keys with this prefix, newest first.
func (c *Client) Caches(ctx context.Context, ref, prefix string) (all []Cache, err error) {
	type page struct {
		Caches []Cache `json:"actions_caches"`
	}
	query := url.Values{"ref": {ref}, "key": {prefix}, "sort": {"created_at"}, "direction": {"desc"}}
	err = eachPage(ctx, c, c.endpoint("/actions/caches"), query, func(p page) { all = append(all, p.Caches...) })
	return all, err
}

// DeleteCaches removes entries of the Actions cache.
func (c *Client) DeleteCaches(ctx context.Context, caches []Cache) error {
	for _, cache := range caches {
		if err := c.delete(ctx, c.endpoint("/actions/caches/%d", cache.ID)); err != nil {
			return err
		}
	}
	return nil
}

// DeleteArtifact removes a run's artifact with this name, if it has one.
func (c *Client) DeleteArtifact(ctx context.Context, run, name string) error {
	var found struct{ Artifacts []struct{ ID int } }
	address := c.endpoint("/actions/runs/%s/artifacts?per_page=100&name=%s", url.PathEscape(run), url.QueryEscape(name))
	err := c.call(ctx, http.MethodGet, address, nil, &found)
	for _, artifact := range found.Artifacts {
		err = errors.Join(err, c.delete(ctx, c.endpoint("/actions/artifacts/%d", artifact.ID)))
	}
	return err
}
