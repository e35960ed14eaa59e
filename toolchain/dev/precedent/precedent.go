// Package precedent lists what cubinc emits and ptxas never does. Only ptxas's habits are known to work on hardware.
//
// It runs both compilers as programs and reads their code through nvdisasm. It imports nothing of the compiler,
// so it cannot share a mistake with the instruction table or the timing model. docs/precedent.md is its manual.
package precedent

import (
	"context"
	"errors"
	"slices"
)

// A Check says what to compare. ptxas and nvdisasm are taken from PATH.
type Check struct {
	Cubinc   string   // the program to judge
	Cache    string   // a folder for ptxas's cubins and nvdisasm's texts
	Judged   []Source // compiled by cubinc, by default and at -O0
	Evidence []Source // compiled by ptxas
	// Witnesses are further evidence, which ptxas compiles by default and at -O0.
	Witnesses []Source
}

// A Report is the outcome for one target.
type Report struct {
	Findings []Finding
	Habits   map[string]int // our boldest figure for every topic, with precedent or without
	Ours     int            // kernels judged
	Theirs   int            // kernels in the evidence
	Refused  []string       // sources that ptxas compiles and cubinc does not
}

var unoptimized = []string{"-O0"}

// Run compares the two compilers' code for a target, such as sm_86.
func (c Check) Run(ctx context.Context, arch string) (*Report, error) {
	cubins, err := openCache(ctx, c.Cache, "ptxas")
	if err != nil {
		return nil, err
	}
	ptxas := compiler{program: "ptxas", cache: cubins}
	theirs, invalid, err := ptxas.compileAll(ctx, arch, slices.Concat(c.Evidence, c.Witnesses))
	if err != nil {
		return nil, err
	}
	ptxas.flags = unoptimized
	more, _, err := ptxas.compileAll(ctx, arch, c.Witnesses)
	if err != nil {
		return nil, err
	}
	theirs = append(theirs, more...)
	var ours []*kernel
	var refused []string
	for _, flags := range [][]string{nil, unoptimized} {
		kernels, names, err := compiler{program: c.Cubinc, flags: flags}.compileAll(ctx, arch, c.Judged)
		if err != nil {
			return nil, err
		}
		ours = append(ours, kernels...)
		refused = append(refused, names...)
	}
	if len(ours) == 0 || len(theirs) == 0 {
		return nil, errors.New("there is no kernel to compare")
	}
	refused = slices.DeleteFunc(refused, func(name string) bool { return slices.Contains(invalid, name) })
	slices.Sort(refused)

	texts, err := openCache(ctx, c.Cache, "nvdisasm")
	if err != nil {
		return nil, err
	}
	d, err := openDisassembler(arch, texts)
	if err != nil {
		return nil, err
	}
	report, err := compare(ctx, d, ours, theirs)
	if err != nil {
		return nil, err
	}
	report.Refused = slices.Compact(refused)
	return report, nil
}

func compare(ctx context.Context, d *disassembler, ours, theirs []*kernel) (*Report, error) {
	err := decode(ctx, d, slices.Concat(ours, theirs))
	if err != nil {
		return nil, err
	}
	j := judgeCode(ours, theirs)
	err = observeUnprintedBits(ctx, d, ours, theirs, j.note)
	return &Report{Findings: j.findings(), Habits: j.habits(), Ours: len(ours), Theirs: len(theirs)}, err
}

// judgeCode makes the comparisons that need no more from nvdisasm.
func judgeCode(ours, theirs []*kernel) *judge {
	markQueued(ours, theirs)
	j := &judge{evidence: evidence{}, charges: map[topic]*charge{}, shown: evidence{}}
	observe(theirs, func(o observation) {
		// Unoptimized code stalls everywhere, so it shows no limit.
		o.incidental = o.incidental || o.place.kernel.flags != nil
		j.evidence.note(o)
	})
	observe(ours, j.note)
	compareAttributes(ours, theirs, j.note)
	return j
}

func observe(kernels []*kernel, note noter) {
	features := featureObserver{map[encoding][]topic{}}
	for _, k := range kernels {
		features.observe(k, note)
		observeHazards(k, note)
		observeSequences(k, note)
		observeConventions(k, note)
	}
}

// decode gives each kernel its code. Equal bodies share one inst.
func decode(ctx context.Context, d *disassembler, kernels []*kernel) error {
	insts := map[word]*inst{}
	var bodies []word
	for _, k := range kernels {
		k.code = make([]*inst, len(k.words))
		for i, w := range k.words {
			in := insts[w.body()]
			if in == nil {
				in = &inst{}
				insts[w.body()] = in
				bodies = append(bodies, w.body())
			}
			k.code[i] = in
		}
	}
	err := d.learn(ctx, bodies)
	if err != nil {
		return err
	}
	p := newParser()
	for _, body := range bodies {
		*insts[body] = *p.parse(d.text(body))
	}
	return nil
}

// markQueued learns from ptxas's code which kinds take scoreboards.
func markQueued(ours, theirs []*kernel) {
	queued := map[name]bool{}
	for _, k := range theirs {
		for i, w := range k.words {
			if w.control().setsScoreboard() {
				queued[k.code[i].kind] = true
			}
		}
	}
	for _, k := range slices.Concat(ours, theirs) {
		for _, in := range k.code {
			in.queued = in.memory || queued[in.kind]
		}
	}
}
