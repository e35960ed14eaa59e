package conformance_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/conformance"
)

func TestAPanicOrAHangFailsOneCase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		runner := conformance.Runner{Jobs: 1, Timeout: time.Minute}
		runner.Compile = func(_ context.Context, source compiler.Source) ([]byte, error) {
			switch source.Name {
			case "panic":
				panic("a bug")
			case "hang":
				<-release
			}
			return nil, fmt.Errorf("reached %s", source.Name)
		}
		var cases []*conformance.Case
		for _, name := range []string{"panic", "hang", "last"} {
			files := map[string][]byte{"c": fmt.Appendf(nil, `{"ptx": %q}`, name), name: nil}
			cases = append(cases, conformance.InMemory("c", files))
		}
		want := []string{"panic: a bug", "no result after 1m0s", "reached last"}
		for _, err := range runner.CheckAll(t.Context(), cases) {
			if err == nil || !strings.HasPrefix(err.Error(), want[0]) {
				t.Errorf("got %v, want %q", err, want[0])
			}
			want = want[1:]
		}
		if len(want) > 0 {
			t.Errorf("never got %q", want)
		}
	})
}
