package forge

import (
	"context"
	"net/http"
)

// Pages is what a repository's description says of its site.
type Pages struct {
	Off     bool
	Private bool // the repository is, and so Pages needs a paid plan
}

// Pages asks whether Pages is switched on. Unlike the Pages API, this needs no permission of its own.
func (c *Client) Pages(ctx context.Context) (Pages, error) {
	var answer struct {
		HasPages *bool `json:"has_pages"`
		Private  bool
	}
	err := c.call(ctx, http.MethodGet, c.endpoint(""), nil, &answer)
	return Pages{Off: answer.HasPages != nil && !*answer.HasPages, Private: answer.Private}, err
}

// IsMissingAtPages reports whether GitHub Pages answers for an address, on any domain, and has nothing there.
func IsMissingAtPages(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, address, nil)
	if err != nil {
		return false
	}
	response, err := (&http.Client{Timeout: requestTimeout}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusNotFound && response.Header.Get("Server") == "GitHub.com"
}
