package pack

import (
	"container/list"
	"sync"
)

// cacheBytes holds the commits of several years, or the trees that neighbouring commits are deltas of.
const cacheBytes = 24 << 20

// A Cache keeps the objects that Readers read last. The zero value is ready.
type Cache struct {
	mu     sync.Mutex
	byKey  map[cacheKey]*list.Element
	recent list.List // of cached, newest first
	bytes  int
}

type cacheKey struct {
	reader *Reader
	offset int64
}

type cached struct {
	key cacheKey
	object
}

func (c cached) cost() int {
	const bookkeeping = 160
	return cap(c.data) + bookkeeping
}

func (c *Cache) get(r *Reader, offset int64) (object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.byKey[cacheKey{r, offset}]
	if !ok {
		return object{}, false
	}
	c.recent.MoveToFront(e)
	return e.Value.(cached).object, true
}

func (c *Cache) put(r *Reader, offset int64, o object) {
	item := cached{cacheKey{r, offset}, o}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[item.key] != nil || item.cost() > cacheBytes/2 {
		return
	}
	if c.byKey == nil {
		c.byKey = map[cacheKey]*list.Element{}
	}
	c.byKey[item.key] = c.recent.PushFront(item)
	c.bytes += item.cost()
	for c.bytes > cacheBytes {
		oldest := c.recent.Remove(c.recent.Back()).(cached)
		delete(c.byKey, oldest.key)
		c.bytes -= oldest.cost()
	}
}
