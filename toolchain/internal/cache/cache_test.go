package cache_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/cache"
)

func TestTheLeastRecentlyUsedValueGoesFirst(t *testing.T) {
	c := cache.New(25_000)
	c.Put([32]byte{1}, "one", 10_000)
	c.Put([32]byte{2}, "two", 10_000)
	c.Get([32]byte{1})
	c.Put([32]byte{3}, "three", 10_000)
	c.Put([32]byte{4}, "larger than the cache", 30_000)
	for key, want := range map[byte]any{1: "one", 2: nil, 3: "three", 4: nil} {
		if got, ok := c.Get([32]byte{key}); got != want || ok != (want != nil) {
			t.Errorf("key %d: got %v, %v; want %v", key, got, ok, want)
		}
	}
}

func TestTheCacheStaysWithinItsCapacity(t *testing.T) {
	const capacity = 50_000
	c, r := cache.New(capacity), rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		key := [32]byte{byte(r.Uint32()), byte(r.IntN(4))}
		if value, ok := c.Get(key); ok && value != key {
			t.Fatalf("key %v holds %v", key, value)
		}
		c.Put(key, key, r.IntN(2)*r.IntN(5000))
		if s := c.Stats(); s.Bytes > capacity || s.Entries > capacity/100 {
			t.Fatalf("%+v", s)
		}
	}
	if s := c.Stats(); s.Hits == 0 || s.Hits+s.Misses != 20_000 {
		t.Errorf("%+v", s)
	}
}
