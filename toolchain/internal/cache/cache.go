// Package cache keeps the most recently used values in memory, up to a total size.
package cache

import (
	"container/list"
	"sync"
)

// entryOverhead is about what the map and the list spend on an entry.
const entryOverhead = 192

// Cache implements compiler.Cache. It is safe for concurrent use.
type Cache struct {
	mu       sync.Mutex
	capacity int
	stats    Stats
	entries  map[[32]byte]*list.Element
	order    list.List // of *entry, most recently used first
}

type entry struct {
	key   [32]byte
	value any
	size  int
}

// Stats counts what a cache holds and how it has been used.
type Stats struct {
	Entries, Bytes, Hits, Misses int
}

// New returns a cache that holds at most capacity bytes.
func New(capacity int) *Cache {
	return &Cache{capacity: capacity, entries: map[[32]byte]*list.Element{}}
}

// Get returns the value stored under key.
func (c *Cache) Get(key [32]byte) (any, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		c.stats.Misses++
		return nil, false
	}
	c.stats.Hits++
	c.order.MoveToFront(element)
	return element.Value.(*entry).value, true
}

// Put stores a value of the given size in bytes, and evicts the least recently used ones to make room.
// A key is a digest of all that its value depends on, so a value already there is kept.
func (c *Cache) Put(key [32]byte, value any, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	size += entryOverhead
	if _, present := c.entries[key]; present || size > c.capacity {
		return
	}
	c.entries[key] = c.order.PushFront(&entry{key, value, size})
	for c.stats.Bytes += size; c.stats.Bytes > c.capacity; {
		oldest := c.order.Remove(c.order.Back()).(*entry)
		delete(c.entries, oldest.key)
		c.stats.Bytes -= oldest.size
	}
}

// Stats returns the current counts.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats.Entries = len(c.entries)
	return c.stats
}
