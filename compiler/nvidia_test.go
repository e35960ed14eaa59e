//go:build nvidia

package compiler_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

func TestPtxasSharedAddressesCarryTheClusterRank(t *testing.T) {
	checkClusterRank(t, "ptxas", conformance.Command([]string{"ptxas"}, compiler.Options{Target: target.SM90}))
}

// paramFacts returns the size of a kernel's bank 0, and its attributes that describe parameters.
func paramFacts(sections map[string][]byte, kernel string) string {
	attributes := attributesOf(sections, kernel)
	place := attributes[paramBank][1] // after the index of a symbol
	return fmt.Sprintf("bank of %#x, place %#x, size %#x, small %#x, large %#x", len(sections[".nv.constant0."+kernel]),
		place, attributes[paramBankSize], attributes[paramInfo], attributes[largeParamInfo])
}

func TestParametersLieWherePtxasPutsThem(t *testing.T) {
	all := signatures()
	for _, arch := range target.All {
		options := compiler.Options{Target: arch}
		ours := check(conformance.Builtin(options)(t.Context(), signatureSource(all)))(t)
		theirs := check(conformance.Command([]string{"ptxas"}, options)(t.Context(), signatureSource(all)))(t)
		ourSections, theirSections := sectionsOf(ours), sectionsOf(theirs)
		module := check(cubin.Read(theirs))(t)
		session := check(launch.Open(launch.Options{}, theirs))(t)
		for i, s := range all {
			name := fmt.Sprint("k", i)
			got, want := paramFacts(ourSections, name), paramFacts(theirSections, name)
			if got != want {
				t.Errorf("%s, %v:\n got %q\nwant %q", arch.Name, s, got, want)
			}
			// Where padding alone takes a list over the limit, ptxas's code for sm_8x contradicts its container.
			kernel := module.Kernel(name)
			oneBase := arch.LargeParamOffset == arch.ParamOffset
			if oneBase || kernel.LargeParams || kernel.ParamSize() <= cubin.MaxSmallParamSize {
				s.run(t, session, name, arch)
			}
		}
	}
}

// mbarrierOps returns the sorted operations in the records of an attribute.
func mbarrierOps(words []uint32) (ops []uint32) {
	for record := range slices.Chunk(words, 4) {
		ops = append(ops, record[3]&0xff0f)
	}
	slices.Sort(ops)
	return ops
}

func TestKernelsHaveTheAttributesThatPtxasGives(t *testing.T) {
	for _, arch := range target.All {
		options := compiler.Options{Target: arch}
		theirs := sectionsOf(check(conformance.Command([]string{"ptxas"}, options)(t.Context(), attributeSource()))(t))
		for _, options.Unoptimized = range []bool{false, true} {
			image := check(conformance.Builtin(options)(t.Context(), attributeSource()))(t)
			for i, body := range attributeKernels {
				name := fmt.Sprint("k", i)
				t.Run(fmt.Sprint(arch.Name, "/O0=", options.Unoptimized, "/", name), func(t *testing.T) {
					t.Log(body)
					compareAttributes(t, attributesOf(sectionsOf(image), name), attributesOf(theirs, name))
				})
			}
			expectSameFromListing(t, image, options)
		}
	}
}

func compareAttributes(t *testing.T, got, want map[byte][]uint32) {
	for _, id := range []byte{blockZUsed, wmmaUsed, mbarrierCount} {
		if !slices.Equal(got[id], want[id]) {
			t.Errorf("attribute %#x is %#x, want %#x", id, got[id], want[id])
		}
	}
	if (got[collectiveOffsets] == nil) != (want[collectiveOffsets] == nil) {
		t.Errorf("the collectives are %#x, and ptxas's %#x", got[collectiveOffsets], want[collectiveOffsets])
	}
	if len(got[collectiveMasks]) != len(got[collectiveOffsets]) {
		t.Errorf("%d masks for %d collectives", len(got[collectiveMasks]), len(got[collectiveOffsets]))
	}
	if !slices.Equal(mbarrierOps(got[mbarrierOffsets]), mbarrierOps(want[mbarrierOffsets])) {
		t.Errorf("the mbarrier records are %#x, and ptxas's %#x", got[mbarrierOffsets], want[mbarrierOffsets])
	}
}
