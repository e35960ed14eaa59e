//go:build stress

package worker_test

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/action"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools of scratch memory
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Run this with -race.
func TestMemoryLevelsOffOverTenThousandRequests(t *testing.T) {
	const half, slack = 5000, 1 << 20
	pool := action.NewPool(poolBytes)
	c, r := start(t, pool.Handle), rand.New(rand.NewPCG(2, 2))
	mix(t, c, r, half)
	before, goroutines := liveHeap(), runtime.NumGoroutine()
	mix(t, c, r, half)
	after, stats := liveHeap(), pool.CacheStats()
	t.Logf("live heap: %d bytes after %d requests, %d after %d; cache %+v", before, half, after, 2*half, stats)
	if after > before+slack || after > poolBytes || runtime.NumGoroutine() > goroutines+inFlight {
		t.Errorf("the heap or the number of goroutines (%d, then %d) keeps growing", goroutines, runtime.NumGoroutine())
	}
}
