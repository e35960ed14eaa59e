package action

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os/exec"
	"slices"
	"strings"

	"github.com/rules-cubin/rules_cubin/compiler"
)

// bisect compiles with more or fewer of the optional passes, and runs the user's test on each cubin.
func bisect(v *invocation) error {
	at := slices.Index(v.args, "--")
	if at < 0 || at == len(v.args)-1 {
		usage := errors.New("give the flags and files to compile, then --, then a command that fails on a wrong cubin")
		if err := v.flags.Parse(v.args); errors.Is(err, flag.ErrHelp) {
			return err
		}
		return usage
	}
	if v.Pool != nil {
		return errors.New("the worker runs no commands: use bisect from a shell")
	}
	b := bisection{invocation: v, compileArgs: v.args[:at], test: v.args[at+1:]}
	pass, err := compiler.Bisect(b.fails)
	if err = cmp.Or(b.err, v.ctx.Err(), err); err != nil {
		return err
	}
	fmt.Fprintln(&v.stdout, pass)
	return nil
}

type bisection struct {
	*invocation
	compileArgs, test []string
	stdin             bytes.Buffer // what has been read of it, for the next compilation
	err               error        // something that says nothing about the passes
}

// fails reports whether the compiler stops at a fault of its own, or the test refuses its cubin.
func (b *bisection) fails(disable []string) bool {
	if b.err != nil {
		return false
	}
	args := append([]string{"compile"}, b.compileArgs...)
	if len(disable) > 0 {
		args = slices.Insert(args, 1, "--disable-pass="+strings.Join(disable, ","))
	}
	compilation := &invocation{Env: Env{Dir: b.Dir}, ctx: b.ctx}
	if b.Stdin != nil {
		compilation.Stdin = io.MultiReader(bytes.NewReader(b.stdin.Bytes()), io.TeeReader(b.Stdin, &b.stdin))
	}
	err := compilation.run(args)
	if err == nil {
		test := exec.CommandContext(b.ctx, b.test[0], b.test[1:]...)
		test.Dir = b.Dir
		err = test.Run()
	}
	if err != nil && !errors.As(err, new(*compiler.InternalError)) && !errors.As(err, new(*exec.ExitError)) {
		b.err = err
		return false
	}
	outcome := "passes"
	if err != nil {
		outcome = "fails"
	}
	limit := len(compiler.OptionalPassesAfter(0)) - len(disable)
	log.New(b.Stderr, "", 0).Printf("--opt-bisect-limit=%d %s", limit, outcome)
	return err != nil
}
