package sched

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNodeHeapGivesTheLeastKeyFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var heap nodeHeap
	var held [][2]int32
	for node := range int32(2000) {
		if len(held) == 0 || r.IntN(9) < 5 {
			key := r.Int32N(40) - 20
			heap.push(key, node)
			held = append(held, [2]int32{key, node})
			continue
		}
		slices.SortStableFunc(held, func(x, y [2]int32) int { return int(x[0] - y[0]) })
		key := heap.key()
		if got := [2]int32{key, heap.pop()}; got != held[0] {
			t.Fatalf("got %v, want the first of %v", got, held)
		}
		held = held[1:]
	}
}

func TestProfileAgreesWithAnArray(t *testing.T) {
	const steps = 40
	r := rand.New(rand.NewPCG(2, 0))
	var p profile
	for range 300 {
		length := 1 + r.Int32N(5*chunkSize)
		pressures := make([]int32, length)
		p.reset(int(length))
		for i := range pressures {
			pressures[i] = steps + r.Int32N(20)
			p.set(i, pressures[i])
		}
		for range steps {
			first := r.Int32N(length)
			last, change := first+r.Int32N(length-first), r.Int32N(3)-1
			if got := p.peak(first, last); got != slices.Max(pressures[first:last+1]) {
				t.Fatalf("a peak of %d from %d to %d in %v", got, first, last, pressures)
			}
			p.add(first, last, change)
			for i := first; i <= last; i++ {
				pressures[i] += change
			}
		}
	}
}
