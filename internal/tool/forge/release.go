package forge

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

const assetType = "application/octet-stream"

// A Release is one of GitHub's releases.
type Release struct {
	ID        int
	UploadURL string `json:"upload_url"`
}

// An Asset is a file of a release.
type Asset struct {
	ID    int
	Name  string
	Size  int64
	State string
}

// Complete reports whether the asset's upload ended. One that failed may leave an empty asset.
func (a Asset) Complete() bool { return a.State == "uploaded" }

const releaseQuery = `query($owner: String!, $name: String!, $tag: String!) {
	repository(owner: $owner, name: $name) { release(tagName: $tag) { databaseId } }
}`

// FindRelease returns the release with this tag, or nil. Only a token that may write sees a draft.
func (c *Client) FindRelease(ctx context.Context, tag string) (*Release, error) {
	// REST finds a draft only in the list of all releases, which GitHub cuts short.
	owner, name, _ := strings.Cut(c.repository.Name, "/")
	variables := map[string]string{"owner": owner, "name": name, "tag": tag}
	var answer struct {
		Data struct {
			Repository *struct{ Release *struct{ DatabaseID int } }
		}
		Errors []struct{ Message string }
	}
	query := map[string]any{"query": releaseQuery, "variables": variables}
	if err := c.call(ctx, http.MethodPost, c.graphQL(), query, &answer); err != nil {
		return nil, err
	}
	// GraphQL reports a failure with the status 200, and with null where the release would be.
	found := answer.Data.Repository
	switch {
	case len(answer.Errors) > 0:
		return nil, fmt.Errorf("cannot look for the release %s: %.300s", tag, answer.Errors[0].Message)
	case found == nil:
		return nil, fmt.Errorf("cannot look for the release %s: the answer has no repository", tag)
	case found.Release == nil:
		return nil, nil
	}
	var release Release
	err := c.call(ctx, http.MethodGet, c.endpoint("/releases/%d", found.Release.DatabaseID), nil, &release)
	return &release, err
}

// KeepDraft returns the release with this name, and creates it as a draft if there is none.
func (c *Client) KeepDraft(ctx context.Context, name, notes string) (release *Release, err error) {
	// A post whose answer was lost may have been stored, so each attempt looks again.
	err = c.retry(ctx, func() (err error) {
		release, err = c.FindRelease(ctx, name)
		if err != nil || release != nil {
			return err
		}
		draft := map[string]any{"tag_name": name, "name": name, "body": notes, "draft": true}
		_, err = c.send(ctx, http.MethodPost, c.endpoint("/releases"), draft, &release)
		return err
	})
	return release, err
}

// Assets returns a release's files.
func (c *Client) Assets(ctx context.Context, r *Release) (all []Asset, err error) {
	address := c.endpoint("/releases/%d/assets", r.ID)
	err = eachPage(ctx, c, address, url.Values{}, func(page []Asset) { all = append(all, page...) })
	return all, err
}

// Download writes an asset to a file, from an offset on.
func (c *Client) Download(ctx context.Context, a Asset, to io.WriterAt, offset int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint("/releases/assets/%d", a.ID), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", assetType)
	return c.retry(ctx, func() error {
		w := io.NewOffsetWriter(to, offset)
		_, err := c.exchange(c.forAssets(), request, w, a.Size)
		if size, _ := w.Seek(0, io.SeekCurrent); err == nil && size < a.Size {
			return unanswered(request, fmt.Errorf("it gave %d of the %d bytes of %s", size, a.Size, a.Name))
		}
		return err
	})
}

// Upload adds an asset to a release, in place of any with that name.
func (c *Client) Upload(ctx context.Context, r *Release, name string, content *io.SectionReader) error {
	// GitHub takes uploads on a host of their own, which the API names in a URI template.
	address, _, _ := strings.Cut(r.UploadURL, "{")
	return c.retry(ctx, func() error {
		// A failed attempt may have taken the name.
		assets, err := c.Assets(ctx, r)
		if i := slices.IndexFunc(assets, func(a Asset) bool { return a.Name == name }); i >= 0 {
			err = c.DeleteAsset(ctx, assets[i])
		}
		if err != nil {
			return err
		}
		body := io.NewSectionReader(content, 0, content.Size())
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"?name="+url.QueryEscape(name), body)
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", assetType)
		request.ContentLength = content.Size()
		_, err = c.exchange(c.forAssets(), request, io.Discard, largestAnswer)
		return err
	})
}

// DeleteAsset removes an asset. One that is gone already is no error.
func (c *Client) DeleteAsset(ctx context.Context, a Asset) error {
	return c.delete(ctx, c.endpoint("/releases/assets/%d", a.ID))
}

// forAssets returns a client with the time to move 2 GiB.
func (c *Client) forAssets() *http.Client {
	return &http.Client{Transport: viaGit{c.repository}, Timeout: 20 * time.Minute, CheckRedirect: follow}
}

// viaGit connects as git would, and decides that for each request, since uploads and storage have hosts of their own.
type viaGit struct{ repository Repository }

func (v viaGit) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := gitwire.APITransport(request.Context(), request.URL.String(), v.repository.String())
	if err != nil {
		return nil, err
	}
	transport.DisableKeepAlives = true
	return transport.RoundTrip(request)
}
