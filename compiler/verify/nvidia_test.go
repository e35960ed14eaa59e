//go:build nvidia

package verify_test

import (
	"slices"
	"testing"
)

func TestSampleOfPtxasCode(t *testing.T) {
	checkPtxasCode(t, slices.Concat(sources(t, suites+"ops.zip", 40), sources(t, suites+"random.zip", 53)), 100)
}
