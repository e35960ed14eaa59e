package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const bazelRuns = 3

// workspace is a consumer of the rules with one cubin_binary for each source.
type workspace struct {
	*speed
	dir, bazelw, sdk string
	sources          [][]byte
	edits            int
}

// bazel times a build on a warm server. Before each build every kernel gets an edit of its own,
// so that neither Bazel's caches nor the worker's can hit.
func (s *speed) bazel(_ string, modules []module) (err error) {
	w, err := s.newWorkspace(modules)
	if err != nil {
		return err
	}
	defer func() {
		_, stopErr := w.command(context.WithoutCancel(s.ctx), "clean", "--expunge") // which also stops the server
		err = errors.Join(err, stopErr)
	}()
	setups := [][2]string{{"cubinc", "-O3"}, {"ptxas", "-O3"}}
	if s.withO1 {
		setups = append(setups, [2]string{"ptxas", "-O1"})
	}
	var times [3]time.Duration
	for i, setup := range setups {
		if times[i], err = w.timeBuilds(setup[0], setup[1]); err != nil {
			return err
		}
	}
	s.summary.add(compared(fmt.Sprintf("Wall time of bazel build, %d targets", s.targets), times[0], times[1:]...)...)
	return nil
}

func (s *speed) newWorkspace(modules []module) (*workspace, error) {
	out, err := exec.CommandContext(s.ctx, "go", "list", "-m", "-f", "{{.Dir}}", modulePath).Output()
	if err != nil {
		return nil, fmt.Errorf("finding the checkout: %w", err)
	}
	ptxas, err := exec.LookPath("ptxas")
	if err == nil {
		ptxas, err = filepath.EvalSymlinks(ptxas)
	}
	if err != nil {
		return nil, err
	}
	checkout := strings.TrimSpace(string(out))
	w := &workspace{
		speed: s, dir: filepath.Join(s.temp, "workspace"), bazelw: filepath.Join(checkout, "bazelw"),
		sdk: filepath.Dir(filepath.Dir(ptxas)),
	}
	for _, m := range modules {
		source, err := os.ReadFile(m.path)
		if err != nil {
			return nil, err
		}
		w.sources = append(w.sources, source)
	}
	if err := os.Mkdir(w.dir, 0o777); err != nil {
		return nil, err
	}
	const module = "bazel_dep(name = 'rules_cubin')\nlocal_path_override(module_name = 'rules_cubin', path = %q)\n"
	return w, w.write("MODULE.bazel", fmt.Appendf(nil, module, checkout))
}

func (w *workspace) write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(w.dir, name), data, 0o666)
}

func (w *workspace) command(ctx context.Context, args ...string) (cost, error) {
	startup := []string{"--output_base=" + filepath.Join(w.temp, "output")}
	cmd := exec.CommandContext(ctx, w.bazelw, append(startup, args...)...)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), "RULES_CUBIN_PREBUILT="+filepath.Dir(w.cubinc), "RULES_CUBIN_CUDA="+w.sdk,
		"RULES_CUBIN_CLANG=", "RULES_CUBIN_LIBCLC=")
	c, _, err := timeOnce(cmd)
	return c, err
}

// timeBuilds returns the median of several builds, after one that warms the server.
func (w *workspace) timeBuilds(backend, level string) (time.Duration, error) {
	build := []byte("load(\"@rules_cubin//rules:defs.bzl\", \"cubin_binary\")\n")
	for i := range w.targets {
		const rule = "cubin_binary(name = 'k%d', srcs = ['k%[1]d.ptx'], arch = %q, backend = %q, ptxasopts = [%q])\n"
		build = fmt.Appendf(build, rule, i, w.target.Name, backend, level)
	}
	if err := w.write("BUILD.bazel", build); err != nil {
		return 0, err
	}
	var walls []time.Duration
	for range 1 + bazelRuns {
		for i := range w.targets {
			w.edits++
			if err := w.write(fmt.Sprintf("k%d.ptx", i), edited(w.sources[i%len(w.sources)], -1, w.edits)); err != nil {
				return 0, err
			}
		}
		c, err := w.command(w.ctx, "build", "//:all")
		if err != nil {
			return 0, err
		}
		walls = append(walls, c.Wall)
	}
	return median(walls[1:]), nil
}
