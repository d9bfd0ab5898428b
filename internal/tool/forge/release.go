package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

// transferTimeout ends one attempt to move an asset, which has up to 2 GiB.
const transferTimeout = 20 * time.Minute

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
	if _, err := c.call(ctx, http.MethodPost, c.graphQL(), query, &answer); err != nil {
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
	_, err := c.call(ctx, http.MethodGet, c.endpoint("/releases/%d", found.Release.DatabaseID), nil, &release)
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
		_, err = c.send(ctx, http.MethodPost, c.home()+"/releases", draft, &release)
		return err
	})
	return release, err
}

// Assets returns a release's files.
func (c *Client) Assets(ctx context.Context, r *Release) ([]Asset, error) {
	address := c.endpoint("/releases/%d/assets", r.ID)
	return listAll(ctx, c, address, url.Values{}, func(page []Asset) []Asset { return page })
}

// Download appends an asset to a file.
func (c *Client) Download(ctx context.Context, a Asset, to *os.File) error {
	start, err := to.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	return c.retry(ctx, func() error {
		request, err := c.newRequest(ctx, http.MethodGet, c.endpoint("/releases/assets/%d", a.ID), nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", "application/octet-stream")
		size, err := c.transfer(request, io.NewOffsetWriter(to, start))
		if err == nil && size != a.Size {
			return &Error{request: "GET " + a.Name, message: fmt.Sprintf("it gave %d bytes of %d", size, a.Size)}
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
		request, err := c.newRequest(ctx, http.MethodPost, address+"?name="+url.QueryEscape(name), nil)
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/octet-stream")
		request.Body, request.GetBody = io.NopCloser(io.NewSectionReader(content, 0, content.Size())), nil
		request.ContentLength = content.Size()
		_, err = c.transfer(request, io.Discard)
		return err
	})
}

// DeleteAsset removes an asset. One that is gone already is no error.
func (c *Client) DeleteAsset(ctx context.Context, a Asset) error {
	return c.delete(ctx, c.endpoint("/releases/assets/%d", a.ID))
}

// transfer makes a request whose body or answer may be large, and copies the answer to w.
func (c *Client) transfer(request *http.Request, w io.Writer) (int64, error) {
	what := request.Method + " " + request.URL.Redacted()
	client := &http.Client{Transport: viaGit{c.repository}, Timeout: transferTimeout, CheckRedirect: followToStorage}
	response, err := client.Do(request)
	if err != nil {
		return 0, unanswered(what, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // the status says enough
		return 0, errorOf(what, response, answer)
	}
	size, err := io.Copy(w, response.Body)
	if _, isLocal := errors.AsType[*os.PathError](err); err != nil && !isLocal {
		return size, unanswered(what, err)
	}
	return size, err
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

// followToStorage follows a download to the server that stores it, which does not get the token.
func followToStorage(next *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	if origin(next.URL) != origin(via[0].URL) {
		next.Header.Del("Authorization")
	}
	return nil
}
