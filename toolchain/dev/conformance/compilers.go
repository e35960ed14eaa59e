package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-cubin/rules_cubin/compiler"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// A Compiler makes a case's cubin.
type Compiler func(context.Context, compiler.Source) ([]byte, error)

// A Configurable makes a Compiler with the given options. Builtin is one.
type Configurable func(compiler.Options) Compiler

// Builtin compiles in this process.
func Builtin(options compiler.Options) Compiler { return Linking(options, nil) }

// Linking is Builtin that links each module with some others.
func Linking(options compiler.Options, libraries []compiler.Source) Compiler {
	return func(ctx context.Context, source compiler.Source) ([]byte, error) {
		sources := append([]compiler.Source{source}, libraries...)
		for i := range sources {
			sources[i].Data = Retarget(sources[i].Data, options.Target)
		}
		result, err := compiler.Compile(ctx, sources, options)
		if err != nil {
			return nil, err
		}
		return result.Cubin, nil
	}
}

// Command compiles with a command that takes ptxas's flags. Of the options, it passes on the target and -O0, and also
// --disable-pass and --serialize, which only cubinc takes.
func Command(command []string, options compiler.Options) Compiler {
	t := options.Target
	if options.Unoptimized {
		command = append(slices.Clip(command), "-O0")
	}
	if disabled := options.Debug.Disable; len(disabled) > 0 {
		command = append(slices.Clip(command), "--disable-pass="+strings.Join(disabled, ","))
	}
	if options.Debug.Serialize {
		command = append(slices.Clip(command), "--serialize")
	}
	return func(ctx context.Context, source compiler.Source) (cubin []byte, err error) {
		folder, err := os.MkdirTemp("", "conformance")
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
		input := filepath.Join(folder, filepath.Base(source.Name))
		output := filepath.Join(folder, "out.cubin")
		if err := os.WriteFile(input, Retarget(source.Data, t), 0o600); err != nil {
			return nil, err
		}
		args := slices.Concat(command[1:], []string{"-arch=" + t.Name, input, "-o", output})
		if printed, err := exec.CommandContext(ctx, command[0], args...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", command[0], err, bytes.TrimSpace(printed))
		}
		return os.ReadFile(output)
	}
}

// Prebuilt takes cubins from a folder that mirrors the cases' folders: for a/b/c.ptx, the first of
// a/b/c.cubin, b/c.cubin and c.cubin that it holds.
func Prebuilt(folder string) Compiler {
	return func(_ context.Context, source compiler.Source) ([]byte, error) {
		name, err := filepath.Abs(strings.TrimSuffix(source.Name, ".ptx") + ".cubin")
		if err != nil {
			return nil, err
		}
		for more := true; more; _, name, more = strings.Cut(name, string(filepath.Separator)) {
			if cubin, err := os.ReadFile(filepath.Join(folder, name)); !errors.Is(err, fs.ErrNotExist) {
				return cubin, err
			}
		}
		return nil, fmt.Errorf("%s holds no cubin for %s", folder, source.Name)
	}
}

var targetDirective = regexp.MustCompile(`(?m)^[ \t]*\.target[ \t]+sm_(\d+)`)

// Retarget lowers a module's .target to t, if it is newer.
func Retarget(ptx []byte, t *target.Target) []byte {
	at := targetDirective.FindSubmatchIndex(ptx)
	if at == nil {
		return ptx
	}
	if declared, err := strconv.Atoi(string(ptx[at[2]:at[3]])); err != nil || declared <= t.SM {
		return ptx
	}
	return slices.Concat(ptx[:at[2]], []byte(strconv.Itoa(t.SM)), ptx[at[3]:])
}
