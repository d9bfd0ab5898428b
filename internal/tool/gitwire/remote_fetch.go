package gitwire

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A fetch is a request for objects.
type fetch struct {
	wants  []plumbing.Hash
	reach  plumbing.ObjectType // of a commit: its trees, or its blobs too. With zero each object comes alone
	depth  int                 // of history; 0 is all
	filter string              // that gives the reach, as far as the server can
}

func (r *remote) fetch(ctx context.Context, asked fetch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	skipped := map[plumbing.Hash]bool{plumbing.ZeroHash: true, emptyTree: true}
	asked.wants = slices.DeleteFunc(slices.Clone(asked.wants), func(id plumbing.Hash) bool {
		_, here := r.objects.Find(id)
		complete := here && r.reached[id] >= asked.reach // a commit that is here may have come without its trees
		skip := skipped[id] || complete
		skipped[id] = true
		return skip
	})
	if len(asked.wants) == 0 {
		return nil
	}
	var f fetch
	request := func(a *advertisement) (requestBody, error) {
		f = r.fit(a, asked)
		if len(f.wants) == 0 {
			return nil, ErrNotFound
		}
		return f.encode(a, r.whole).send, nil
	}
	err := r.options.retry(ctx, func() error {
		return r.explainFetch(r.run(ctx, exchange{uploadPack, request, r.receive}), f.filter)
	})
	if err == nil {
		r.note(f)
	}
	return err
}

// note keeps what a fetch has brought from being downloaded again.
func (r *remote) note(f fetch) {
	if f.filter == "" {
		f.reach = plumbing.BlobObject
		// The server is told of the tree, because to have the commit would claim its whole history.
		if commit, ok := r.fetchedCommit(f.wants[0]); ok {
			r.whole = append(r.whole, commit.TreeHash)
		}
	}
	if f.depth == 0 {
		r.reached[f.wants[0]] = f.reach
	}
}

// fetchedCommit reads a commit if it is here already.
func (r *remote) fetchedCommit(id plumbing.Hash) (*object.Commit, bool) {
	content, err := r.objects.Open(id)
	if err != nil {
		return nil, false
	}
	if content.Type != plumbing.CommitObject {
		content.Close()
		return nil, false
	}
	data, err := content.Bytes()
	commit, parseErr := parseCommit(id, data)
	return commit, err == nil && parseErr == nil
}

// fit fits a fetch to what a server can do. It uses only the filters tree:0 and blob:none:
// hosts that serve from bitmaps forbid a deeper tree filter.
func (r *remote) fit(a *advertisement, f fetch) fetch {
	anyObject := a.v2 || a.offers("allow-reachable-sha1-in-want")
	switch {
	case f.reach == plumbing.BlobObject:
	case !anyObject || !a.offers("filter") || slices.Contains(r.refused, "blob:none"):
		if !r.warned {
			r.warned = true
			r.options.Warn(r.String() + " has no partial fetch, so every file of the branch is downloaded; " +
				"set uploadpack.allowFilter and uploadpack.allowAnySHA1InWant there")
		}
	case f.reach == plumbing.TreeObject || slices.Contains(r.refused, "tree:0"):
		f.filter = "blob:none"
	default:
		f.filter = "tree:0"
	}
	if !anyObject && !slices.Contains(slices.Collect(maps.Values(a.refs)), f.wants[0]) {
		// Such a server gives only its tips, so anything older comes with the branch's whole history.
		f.wants, f.depth = nil, 0
		for _, name := range r.lastRefs {
			if tip, ok := a.refs[name]; ok && !slices.Contains(f.wants, tip) {
				f.wants = append(f.wants, tip)
			}
		}
	}
	return f
}

// fetchCapabilities are asked for in version 0. Azure DevOps refuses a client without multi_ack.
var fetchCapabilities = []string{
	"multi_ack", "multi_ack_detailed", "side-band-64k", "ofs-delta", "no-progress", "shallow", "filter",
}

func (f fetch) encode(a *advertisement, haves []plumbing.Hash) *message {
	m := &message{}
	capabilities := ""
	if a.v2 {
		m.linef("command=fetch")
		m.WriteString(delimiter)
		m.linef("ofs-delta")
		m.linef("no-progress")
	} else {
		capabilities = a.accept(fetchCapabilities...)
	}
	for _, id := range f.wants {
		m.linef("want %s%s", id, capabilities)
		capabilities = ""
	}
	if f.depth > 0 && a.offers("shallow") {
		m.linef("deepen %d", f.depth)
	}
	if f.filter != "" {
		m.linef("filter %s", f.filter)
	}
	if !a.v2 {
		m.WriteString(flush)
	}
	for _, id := range haves {
		m.linef("have %s", id)
	}
	m.linef("done")
	if a.v2 {
		m.WriteString(flush)
	}
	return m
}

// receive appends a pack to the file and finds its objects.
func (r *remote) receive(p *packets) error {
	start := r.size
	out := io.NewOffsetWriter(r.file, start)
	if _, err := p.bands(out); err != nil {
		return err
	}
	written, _ := out.Seek(0, io.SeekCurrent) // only asks
	r.size += written
	if err := r.objects.Scan(start, r.size); err != nil {
		return hostFault(r, err.Error())
	}
	for _, id := range p.shallow {
		if commit, ok := r.fetchedCommit(id); ok {
			r.cutOff = append(r.cutOff, commit.ParentHashes...)
		}
	}
	return nil
}

func (r *remote) explainFetch(err error, filter string) error {
	words, ok := errors.AsType[hostError](err)
	switch {
	case !ok:
		return err
	case says(string(words), "not our ref", "not valid"):
		return ErrNotFound
	case says(string(words), "filter") && filter != "":
		r.refused = append(r.refused, filter) // the next try does without it
	}
	return hostFault(r, string(words))
}
