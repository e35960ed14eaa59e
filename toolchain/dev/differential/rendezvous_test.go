package differential

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// evaluateWarp runs code in one warp, and returns the final value of the variable in each lane.
func evaluateWarp(code func(g *generator, result *variable)) ([]uint64, error) {
	p := &Program{blocks: 1, block: [2]int{warpSize, 1}, outputs: 1, input: make([]byte, tableSize)}
	g := &generator{Rand: rand.New(rand.NewPCG(1, 1)), program: p}
	result := g.newCounter(word(0))
	code(g, result.variable)
	store := transfer{space: global, address: addr, element: integer{width: 32}, count: 1, register: b32}.store()
	g.emit(statement{op: store, args: []*expr{g.slice(g.globalPointer(outputPointer), threadX, 8), result}})
	p.functions = []function{g.function}
	memory, err := p.evaluate()
	if err != nil {
		return nil, err
	}
	var values []uint64
	for output := range slices.Chunk(memory[p.regionOffset(outputRegion):], 8) {
		values = append(values, getBytes(output))
	}
	return values, nil
}

func laneBelow(bound int) *expr { return binary("setp.lt.u32", laneNumber, word(bound)) }

// Lanes 0 to 3 run the loop once, and meet the others' last ballot there. Their own last one finds the others gone.
func TestLanesMeetAcrossALoopExit(t *testing.T) {
	got, err := evaluateWarp(func(g *generator, result *variable) {
		count := apply(named("selp.b32"), word(1), word(0), laneBelow(4))
		g.countDown(count, func(*expr) { g.hold(apply(ballot, laneBelow(2), word(fullWarp))) })
		g.emit(assignment(result, apply(ballot, constant(pred, 1), word(fullWarp))))
	})
	want := slices.Concat(slices.Repeat([]uint64{0xf}, 4), slices.Repeat([]uint64{0xfffffff3}, warpSize-4))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %x, %v; want %x", got, err, want)
	}
}

func TestWhichSitesPair(t *testing.T) {
	vote := func(o *op, mask int) statement { return statement{op: o, args: []*expr{laneBelow(3), word(mask)}} }
	sync := func(b barrier, number int) statement { return statement{op: b.sync(), args: []*expr{word(number)}} }
	const hangs, apart = "threads wait for ever", "not every thread reaches an aligned operation"
	for _, c := range []struct {
		name      string
		low, high statement // for each half of the warp
		refusal   undefinedError
	}{
		{"two forms of one vote", vote(ballots[0], fullWarp), vote(ballots[1], fullWarp), ""},
		{"two votes", vote(votes[1][0], fullWarp), vote(votes[2][0], fullWarp), hangs},
		{"two masks that overlap", vote(ballot, 0x1ffff), vote(ballot, fullWarp), hangs},
		{"two masks that do not", vote(ballot, 0xffff), vote(ballot, 0xffff0000), ""},
		{"a mask without the lane", vote(ballot, 0xffff), vote(ballot, 0xffff), "a lane is not in its own mask"},
		{"one barrier", sync(barrier{}, 1), sync(barrier{}, 1), ""},
		{"two barriers", sync(barrier{}, 1), sync(barrier{}, 2), hangs},
		{"aligned barriers", sync(barrier{aligned: true}, 1), sync(barrier{aligned: true}, 1), apart},
	} {
		_, err := evaluateWarp(func(g *generator, _ *variable) {
			g.either(laneBelow(16), func() { g.emit(c.low) }, func() { g.emit(c.high) })
		})
		refusal, _ := errors.AsType[undefinedError](err)
		if refusal != c.refusal {
			t.Errorf("%s: refused with %q, want %q", c.name, string(refusal), string(c.refusal))
		}
	}
}

// If sites pair only within a group, a program whose threads meet across groups loses its defined result.
func TestProgramsPairAcrossSites(t *testing.T) {
	const programs = 500
	for _, c := range []struct {
		across   string
		barriers bool
		group    func(function, statement int) string
		atLeast  int
	}{
		{"collectives at two places", false, func(f, s int) string { return fmt.Sprint(f, s) }, programs / 15},
		{"collectives in two functions", false, func(f, _ int) string { return fmt.Sprint(f) }, programs / 50},
		{"barriers at two places", true, func(f, s int) string { return fmt.Sprint(f, s) }, programs / 25},
		{"barriers in two functions", true, func(f, _ int) string { return fmt.Sprint(f) }, programs / 100},
	} {
		found := 0
		for seed := range uint64(programs) {
			p := Generate(seed)
			separateSites(p, c.barriers, c.group)
			if _, err := p.evaluate(); err != nil {
				found++
			}
		}
		t.Logf("%d of %d programs pair %s", found, programs, c.across)
		if found < c.atLeast {
			t.Errorf("that is fewer than %d", c.atLeast)
		}
	}
}

// separateSites makes the collectives, or else the barriers, of each group a kind of their own.
func separateSites(p *Program, barriers bool, group func(function, statement int) string) {
	for f := range p.functions {
		for i := range p.functions[f].statements {
			s := &p.functions[f].statements[i]
			if s.rendezvousKind() == "" || s.op.meets.isBarrier != barriers {
				continue
			}
			o, meets := *s.op, *s.op.meets
			meets.kind += group(f, i)
			o.meets = &meets
			s.op = &o
		}
	}
}
