package gitwire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// A runner makes exchanges with git's two services.
type runner interface {
	fmt.Stringer
	run(ctx context.Context, x exchange) error
}

// A transport reaches a server.
type transport interface {
	runner
	io.Closer
	key() string
}

// An exchange is one request to a service, made in the light of its advertisement.
type exchange struct {
	service string
	request func(*advertisement) (requestBody, error) // nil if the advertisement is answer enough
	reply   replyReader
}

// A requestBody writes a request, which may be too large for memory.
type requestBody func(io.Writer) error

type replyReader func(*packets) error

// A remote is a repository on a server. What it fetches waits in one temporary file.
type remote struct {
	transport
	options Options

	fetching sync.Mutex // guards what follows, down to mu
	packs    *scratch.File
	size     int64
	fetched  map[plumbing.Hash]scope // what each commit asked for came with
	whole    []plumbing.Hash         // trees that came with all that they hold
	shallow  []plumbing.Hash         // commits that came without their parents
	refused  map[string]bool         // filters that the server does not allow
	warned   bool

	mu       sync.RWMutex
	reader   pack.Reader
	offsets  map[plumbing.Hash]int64
	lastRefs []string
}

func (env environment) remote(t transport, err error) (store, error) {
	if err != nil {
		return nil, err
	}
	packs, err := scratch.New()
	if err != nil {
		return nil, err
	}
	r := &remote{
		transport: t, options: env.Options, packs: packs,
		fetched: map[plumbing.Hash]scope{}, refused: map[string]bool{}, offsets: map[plumbing.Hash]int64{},
	}
	r.reader = pack.Reader{File: packs, Find: r.find, Cache: &pack.Cache{}}
	return r, nil
}

func (r *remote) Close() error {
	return errors.Join(r.transport.Close(), r.packs.Close())
}

func (r *remote) checkWritable(context.Context, string) error { return nil }

func (r *remote) push(ctx context.Context, u Update, objects []Object) error {
	p := &pusher{transport: r, store: r, options: r.options}
	return p.push(ctx, u, objects)
}

func (r *remote) ref(ctx context.Context, name string) (plumbing.Hash, error) {
	ids, err := r.refs(ctx, name)
	return ids[0], err
}

func (r *remote) refs(ctx context.Context, names ...string) ([]plumbing.Hash, error) {
	r.mu.Lock()
	r.lastRefs = names
	r.mu.Unlock()
	return listRefs(ctx, r, r.options, names...)
}

// listRefs asks upload-pack for some refs, and returns a value for each even with an error.
func listRefs(ctx context.Context, t runner, o Options, names ...string) ([]plumbing.Hash, error) {
	var found map[string]plumbing.Hash
	request := func(a *advertisement) (requestBody, error) { //nolint:unparam // an exchange's request may fail
		found = a.refs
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
		return m.body(), nil
	}
	reply := func(p *packets) error {
		listed := advertisement{refs: map[string]plumbing.Hash{}}
		err := p.lines(listed.addRef)
		if words, ok := errors.AsType[hostError](err); ok {
			return hostFault(t, string(words))
		}
		found = listed.refs
		return err
	}
	err := o.retry(ctx, func() error { return t.run(ctx, exchange{uploadPack, request, reply}) })
	ids := make([]plumbing.Hash, len(names))
	for i, name := range names {
		ids[i] = found[name]
	}
	return ids, err
}

// ancestorsOnDemand is the depth of a fetch of one commit, whose reader often goes on to its parents.
const ancestorsOnDemand = 6

func (r *remote) open(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error) {
	if offset, ok := r.find(id); ok {
		return r.reader.Open(offset)
	}
	var s scope
	if kind == plumbing.CommitObject {
		s = scope{plumbing.CommitObject, ancestorsOnDemand}
	}
	if err := r.prefetch(ctx, []plumbing.Hash{id}, s); err != nil && !errors.Is(err, ErrNotFound) {
		return pack.Content{}, err
	}
	if offset, ok := r.find(id); ok {
		return r.reader.Open(offset)
	}
	if r.endsBefore(id) {
		return pack.Content{}, shallowClone(r)
	}
	return pack.Content{}, ErrNotFound
}

func (r *remote) find(id plumbing.Hash) (int64, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	offset, ok := r.offsets[id]
	return offset, ok
}

func (r *remote) found(id plumbing.Hash, offset int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offsets[id] = offset
}
