package gittree

import (
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// A Cache holds the objects that were decoded last. A walk through history reads
// each of them a few times in a row, and must not hold on to them all.
type Cache[V any] struct {
	mu     sync.Mutex
	values map[plumbing.Hash]V
	weight int
}

// CacheWeight is how many entries of trees or indexes a cache holds: about 10 MB.
const CacheWeight = 50_000

// Get returns the value for id, from load if need be, which also gives its weight.
func (c *Cache[V]) Get(id plumbing.Hash, load func() (V, int, error)) (V, error) {
	c.mu.Lock()
	value, ok := c.values[id]
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	value, weight, err := load()
	if err != nil {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || c.weight > CacheWeight {
		c.values, c.weight = map[plumbing.Hash]V{}, 0
	}
	c.values[id] = value
	c.weight += weight + 1
	return value, nil
}
