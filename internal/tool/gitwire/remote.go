package gitwire

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// A remote is a repository on a server. What it fetches waits in one temporary file.
type remote struct {
	transport
	server
	options Options
	file    *scratch.File
	objects *pack.Pile

	mu       sync.Mutex // one request at a time; it guards the objects too, and what follows
	size     int64      // of the file
	lastRefs []string
	reached  map[plumbing.Hash]plumbing.ObjectType // by the fetch of a commit's whole history
	whole    []plumbing.Hash                       // trees that came with all that they hold
	cutOff   []plumbing.Hash                       // parents that the server said it was leaving out
	refused  []string                              // filters that the server does not allow
	warned   bool
}

func (env environment) newRemote(s server, t transport) (store, error) {
	if s.password != "" {
		env.Secret(s.password)
	}
	file, err := scratch.New()
	if err != nil {
		return nil, err
	}
	r := &remote{transport: t, server: s, options: env.Options, file: file, objects: pack.NewPile(file)}
	r.reached = map[plumbing.Hash]plumbing.ObjectType{}
	return r, nil
}

func (r *remote) Close() error {
	if connections, ok := r.transport.(io.Closer); ok {
		connections.Close()
	}
	return r.file.Close()
}

func (r *remote) push(ctx context.Context, u Update, objects []Object) error {
	p := &pusher{transport: r, store: r, options: r.options, update: u, objects: objects}
	return p.push(ctx)
}

func (r *remote) refs(ctx context.Context, names ...string) (map[string]plumbing.Hash, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastRefs = names
	return listRefs(ctx, r, r.options, names)
}

// listRefs asks upload-pack for some refs.
func listRefs(ctx context.Context, t transport, o Options, names []string) (map[string]plumbing.Hash, error) {
	var listed advertisement
	request := func(a *advertisement) (requestBody, error) { //nolint:unparam // an exchange's request may fail
		listed.refs = maps.Clone(a.refs)
		if !a.v2 {
			return nil, nil
		}
		var m message
		m.linef("command=ls-refs")
		m.WriteString(delimiter)
		for _, name := range names {
			m.linef("ref-prefix %s", name)
		}
		m.WriteString(flush)
		return m.send, nil
	}
	reply := func(p *packets) error {
		err := p.lines(listed.addRef)
		if words, ok := errors.AsType[hostError](err); ok {
			return hostFault(t, string(words))
		}
		return err
	}
	err := o.retry(ctx, func() error { return t.run(ctx, exchange{uploadPack, request, reply}) })
	return listed.refs, err
}

func (r *remote) open(_ context.Context, id plumbing.Hash, _ plumbing.ObjectType) (pack.Content, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	content, err := r.objects.Open(id)
	if errors.Is(err, ErrNotFound) && slices.Contains(r.cutOff, id) {
		err = shallowClone(r)
	}
	return content, err
}
