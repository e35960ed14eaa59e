package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rules-cubin/rules_cubin/compiler"
)

// ErrNoPasses says that a compiler cannot be told to leave passes out. ptxas cannot.
var ErrNoPasses = errors.New("the compiler cannot leave passes out")

const emptyModule = ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry empty() { ret; }\n"

// Bisect names the first optional pass with which a failing case fails, or says why there is none. It compiles with
// build in place of r.Compile. Passes that the options disable stay disabled.
func (r *Runner) Bisect(ctx context.Context, c *Case, build Configurable, options compiler.Options) (string, error) {
	without := func(passes []string) Compiler {
		fewer := options
		fewer.Debug.Disable = slices.Concat(options.Debug.Disable, passes)
		return build(fewer)
	}
	// A compiler that refuses the flag would seem to fail whatever is left out.
	err := r.attempt(ctx, func(ctx context.Context) error {
		compile := without(compiler.OptionalPassesAfter(0))
		_, err := compile(ctx, compiler.Source{Name: "empty.ptx", Data: []byte(emptyModule)})
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoPasses, err)
	}
	return compiler.Bisect(func(disable []string) bool {
		trial := *r
		trial.Compile = without(disable)
		return trial.Check(ctx, c) != nil
	})
}

// DescribeBisection puts the results of Bisect on one line.
func DescribeBisection(pass string, err error) string {
	switch {
	case errors.Is(err, ErrNoPasses):
		return "no pass to blame: " + ErrNoPasses.Error()
	case err != nil:
		return "no pass to blame: " + err.Error()
	}
	return "first bad pass: " + pass
}
