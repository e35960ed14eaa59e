//go:build corpus || exhaustive

package emulator_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

func TestPtxasCodeOfTheCorpus(t *testing.T) {
	checkPtxasCode(t, 4, corpus.Path("kernels"), corpus.Path("zluda"))
	checkPtxasCode(t, 80, corpus.Path("random"))
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkKernels runs whole cases, decoding and comparing included, apart for the kernels that use tensor cores.
func BenchmarkKernels(b *testing.B) {
	cases, err := conformance.Find(corpus.Path("kernels"))
	must(b, err)
	images := map[*conformance.Case][]byte{}
	groups := map[string][]*conformance.Case{"all": cases}
	for _, c := range cases {
		source, err := c.Source()
		must(b, err)
		images[c], err = ptxas(b, target.SM86)(b.Context(), source)
		must(b, err)
		group := "scalar"
		if strings.Contains(string(source.Data), "mma.") {
			group = "tensor"
		}
		groups[group] = append(groups[group], c)
	}
	for _, group := range []string{"all", "scalar", "tensor"} {
		b.Run(group, func(b *testing.B) {
			start, instructions := processorTime(b), uint64(0)
			for b.Loop() {
				for _, c := range groups[group] {
					records, err := c.Run(b.Context(), images[c], launch.Options{})
					must(b, err)
					for _, record := range records {
						instructions += record.Counters.WarpInstructions
					}
				}
			}
			b.ReportMetric(float64(instructions)/1e6/(processorTime(b)-start).Seconds(), "M-warp-instructions/CPU-s")
		})
	}
}
