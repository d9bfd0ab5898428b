package gitwire

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A fetch is a request for objects, fitted to what one server can do.
type fetch struct {
	wants, haves []plumbing.Hash
	depth        int
	filter       string
}

// covers reports whether all that t brings comes with s too.
func (s scope) covers(t scope) bool {
	return s.reach >= t.reach && (s.depth == 0 || t.depth != 0 && s.depth >= t.depth)
}

func (r *remote) prefetch(ctx context.Context, ids []plumbing.Hash, s scope) error {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	missing := map[plumbing.Hash]bool{}
	for _, id := range ids {
		if id.IsZero() || id == emptyTree {
			continue
		}
		if _, here := r.find(id); !here || !r.fetched[id].covers(s) {
			missing[id] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	wants := slices.Collect(maps.Keys(missing))
	var f fetch
	err := r.options.retry(ctx, func() error {
		request := func(a *advertisement) (requestBody, error) {
			f = r.plan(a, wants, s)
			if len(f.wants) == 0 {
				return nil, ErrNotFound
			}
			return f.encode(a), nil
		}
		return r.explainFetch(r.run(ctx, exchange{uploadPack, request, r.receive}), f.filter)
	})
	if err != nil || s.reach == 0 {
		return err
	}
	if f.filter == "" {
		s.reach = plumbing.BlobObject
		r.noteWhole(f.wants[0])
	}
	r.fetched[wants[0]] = s
	return nil
}

// noteWhole keeps the server from sending a commit's files twice. It notes the
// tree, because to have the commit would claim its whole history.
func (r *remote) noteWhole(id plumbing.Hash) {
	if commit, ok := r.fetchedCommit(id); ok {
		r.whole = append(r.whole, commit.TreeHash)
	}
}

// fetchedCommit reads a commit if it is here already.
func (r *remote) fetchedCommit(id plumbing.Hash) (*object.Commit, bool) {
	offset, ok := r.find(id)
	if !ok {
		return nil, false
	}
	content, err := r.reader.Open(offset)
	if err != nil {
		return nil, false
	}
	data, err := content.Bytes()
	if err != nil || content.Type != plumbing.CommitObject {
		return nil, false
	}
	commit, err := parseCommit(id, data)
	return commit, err == nil
}

// plan uses only the filters tree:0 and blob:none: hosts that serve from bitmaps forbid a deeper tree filter.
func (r *remote) plan(a *advertisement, wants []plumbing.Hash, s scope) fetch {
	f := fetch{wants: wants, haves: r.whole, depth: s.depth}
	anyObject := a.v2 || a.offers("allow-reachable-sha1-in-want")
	switch {
	case s.reach == plumbing.BlobObject:
	case !anyObject || !a.offers("filter") || r.refused["blob:none"]:
		if !r.warned {
			r.warned = true
			r.options.Warn(r.String() + " has no partial fetch, so every file of the branch is downloaded; " +
				"set uploadpack.allowFilter and uploadpack.allowAnySHA1InWant there")
		}
	case s.reach == plumbing.TreeObject || r.refused["tree:0"]:
		f.filter = "blob:none"
	default:
		f.filter = "tree:0"
	}
	if !anyObject && !slices.Contains(slices.Collect(maps.Values(a.refs)), wants[0]) {
		// Such a server gives only its tips, so anything older comes with the branch's whole history.
		f.wants, f.depth = nil, 0
		r.mu.RLock()
		for _, name := range r.lastRefs {
			if tip, ok := a.refs[name]; ok && !slices.Contains(f.wants, tip) {
				f.wants = append(f.wants, tip)
			}
		}
		r.mu.RUnlock()
		if f.wants == nil {
			return fetch{}
		}
	}
	if !a.offers("shallow") {
		f.depth = 0
	}
	return f
}

// fetchCapabilities are asked for in version 0. Azure DevOps refuses a client without multi_ack.
var fetchCapabilities = []string{
	"multi_ack", "multi_ack_detailed", "side-band-64k", "ofs-delta", "no-progress", "shallow", "filter",
}

func (f fetch) encode(a *advertisement) requestBody {
	var m message
	capabilities := ""
	if a.v2 {
		m.linef("command=fetch")
		m.WriteString(delimiter)
		m.linef("ofs-delta")
		m.linef("no-progress")
	} else {
		for _, name := range fetchCapabilities {
			if a.offers(name) {
				capabilities += " " + name
			}
		}
	}
	for _, id := range f.wants {
		m.linef("want %s%s", id, capabilities)
		capabilities = ""
	}
	if f.depth > 0 {
		m.linef("deepen %d", f.depth)
	}
	if f.filter != "" {
		m.linef("filter %s", f.filter)
	}
	if !a.v2 {
		m.WriteString(flush)
	}
	for _, id := range f.haves {
		m.linef("have %s", id)
	}
	m.linef("done")
	if a.v2 {
		m.WriteString(flush)
	}
	return m.body()
}

// receive appends a pack to the file and finds its objects.
// Each is known by its own hash, so a damaged pack can only lack some.
func (r *remote) receive(p *packets) error {
	start := r.size
	out := io.NewOffsetWriter(r.packs, start)
	if _, err := p.bands(out); err != nil {
		return err
	}
	written, _ := out.Seek(0, io.SeekCurrent) // only asks
	r.size += written
	if err := r.reader.Scan(start, r.size, r.found); err != nil {
		return hostFault(r, err.Error())
	}
	r.shallow = append(r.shallow, p.shallow...)
	return nil
}

// endsBefore reports whether the server has said that a child of this commit comes without it.
func (r *remote) endsBefore(id plumbing.Hash) bool {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	return slices.ContainsFunc(r.shallow, func(child plumbing.Hash) bool {
		commit, ok := r.fetchedCommit(child)
		return ok && slices.Contains(commit.ParentHashes, id)
	})
}

func (r *remote) explainFetch(err error, filter string) error {
	words, ok := errors.AsType[hostError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(string(words), "not our ref"), strings.Contains(string(words), "not valid"):
		return ErrNotFound
	case strings.Contains(string(words), "filter") && filter != "":
		r.refused[filter] = true // the next try does without it
	}
	return hostFault(r, string(words))
}
