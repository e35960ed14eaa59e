package precedent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// A compiler is ptxas or cubinc with its flags. Both take the same command line.
type compiler struct {
	program string
	flags   []string
	cache   *cache // nil if its cubins are not worth keeping
}

// compileAll returns the kernels of all sources, and the names of the sources that the compiler refuses.
func (c compiler) compileAll(ctx context.Context, arch string, sources []Source) ([]*kernel, []string, error) {
	kernels := make([][]*kernel, len(sources))
	refused := make([]string, len(sources))
	err := inParallel(len(sources), func(i int) error {
		cubin, err := c.cubin(ctx, arch, sources[i].retargeted(arch))
		if err == nil && len(cubin) == 0 {
			refused[i] = sources[i].Name
			return nil
		}
		if err == nil {
			kernels[i], err = readKernels(cubin, sources[i].Name, c.flags)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", sources[i].Name, err)
		}
		return nil
	})
	refused = slices.DeleteFunc(refused, func(name string) bool { return name == "" })
	return slices.Concat(kernels...), refused, err
}

// cubin returns nothing if the compiler refuses the text.
func (c compiler) cubin(ctx context.Context, arch string, text []byte) ([]byte, error) {
	args := append([]string{"-arch", arch}, c.flags...)
	if c.cache == nil {
		return c.run(ctx, args, text)
	}
	name := digest(fmt.Appendln(nil, args), text) + ".cubin"
	cubin, err := c.cache.read(name)
	if err == nil {
		return cubin, nil
	}
	cubin, err = c.run(ctx, args, text)
	if err != nil {
		return nil, err
	}
	return cubin, c.cache.write(name, cubin)
}

func (c compiler) run(ctx context.Context, args []string, text []byte) ([]byte, error) {
	var cubin []byte
	err := withFile("module.ptx", text, func(input string) error {
		output := input + ".cubin"
		messages, err := exec.CommandContext(ctx, c.program, append(args, input, "-o", output)...).CombinedOutput()
		var exit *exec.ExitError
		if errors.As(err, &exit) && exit.Exited() && bytes.Contains(messages, []byte("error")) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", c.program, err, messages)
		}
		cubin, err = os.ReadFile(output)
		return err
	})
	return cubin, err
}

// withFile calls use with the path of a file that holds data, in a folder that lasts until use returns.
func withFile(name string, data []byte, use func(path string) error) error {
	folder, err := os.MkdirTemp("", "precedent")
	if err != nil {
		return err
	}
	path := filepath.Join(folder, name)
	err = os.WriteFile(path, data, 0o600)
	if err == nil {
		err = use(path)
	}
	return errors.Join(err, os.RemoveAll(folder))
}

func inParallel(count int, do func(i int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && failed.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
