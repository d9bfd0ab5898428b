package forge

import (
	"context"
	"net/url"
	"time"
)

// A Cache is an entry of the Actions cache.
type Cache struct {
	ID        int
	CreatedAt time.Time `json:"created_at"`
}

// Caches returns the entries that runs for a ref have saved under keys with this prefix, newest first.
func (c *Client) Caches(ctx context.Context, ref, prefix string) ([]Cache, error) {
	type page struct {
		Caches []Cache `json:"actions_caches"`
	}
	query := url.Values{"ref": {ref}, "key": {prefix}, "sort": {"created_at"}, "direction": {"desc"}}
	return listAll(ctx, c, c.home()+"/actions/caches", query, func(p page) []Cache { return p.Caches })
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
	type artifact struct{ ID int }
	type page struct{ Artifacts []artifact }
	address := c.home() + "/actions/runs/" + url.PathEscape(run) + "/artifacts"
	found, err := listAll(ctx, c, address, url.Values{"name": {name}}, func(p page) []artifact { return p.Artifacts })
	if err != nil {
		return err
	}
	for _, a := range found {
		if err := c.delete(ctx, c.endpoint("/actions/artifacts/%d", a.ID)); err != nil {
			return err
		}
	}
	return nil
}
