package gazelle_test

import (
	"bytes"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bazel-contrib/bazel-gazelle/v2/cmd/gazelle/update"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/buildtools/build"

	"github.com/rules-cubin/rules_cubin/toolchain/gazelle"
)

const ptxHeader = ".version 7.8\n.target sm_80\n.address_size 64\n"

// run runs Gazelle twice on a new workspace with the files. It checks the build files, without their
// load statements, and returns the workspace and what Gazelle printed.
func run(t *testing.T, files, want map[string]string) (dir, printed string) {
	t.Helper()
	dir = t.TempDir()
	files["MODULE.bazel"] += ""
	for name, text := range files {
		if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var output bytes.Buffer
	log.SetOutput(&output)
	defer log.SetOutput(os.Stderr)
	for range 2 {
		err := update.Run(t.Context(), []language.Language{gazelle.NewLanguage()}, dir,
			[]string{"-repo_root", dir})
		if err != nil {
			t.Fatal(err)
		}
		for folder, text := range want {
			if got, want := rules(t, buildFile(t, dir, folder)), rules(t, text); got != want {
				t.Fatalf("%s/BUILD.bazel has:\n%s\nwant:\n%s", folder, got, want)
			}
		}
	}
	return dir, output.String()
}

func buildFile(t *testing.T, dir, folder string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, folder, "BUILD.bazel"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func rules(t *testing.T, text string) string {
	t.Helper()
	file, err := build.ParseBuild("BUILD.bazel", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var calls build.File
	calls.Type = build.TypeBuild
	for _, rule := range file.Rules("") {
		calls.Stmt = append(calls.Stmt, rule.Call)
	}
	return string(build.Format(&calls))
}

func TestNewWorkspace(t *testing.T) {
	dir, printed := run(t, map[string]string{
		"MODULE.bazel":      `bazel_dep(name = "rules_cubin", version = "0.1.0", repo_name = "cubin")`,
		"math/gelu.cuh":     "__device__ float gelu(float x);",
		"math/gelu.cu":      "#include \"gelu.cuh\"\nnamespace ml {\n__device__ float gelu(float x) { return x; }\n}",
		"math/host.h":       "int host_only();",
		"table/table.ptx":   ptxHeader + ".visible .global .u32 table[4];\n.global .u32 hidden;",
		"unused/unused.cuh": "static __device__ int hidden;",
		"norm/norm.cu": "\ufeff#include \"math/gelu.cuh\"\r\n// #include \"unused/unused.cuh\"\r\n#include " +
			"<math.h>\r\n#include \"shape.h\"\r\nextern __device__ unsigned table[4];\r\n__global__ void norm() {}\r\n",
		"norm/shape.h":        "constexpr int kRows = 4;",
		"norm/norm.textproto": "",
		"raw/call.ptx": ptxHeader + ".extern .func _ZN2ml4geluEf();\n.extern .func vprintf();\n.extern .global " +
			".u32 hidden;\n.visible .entry call() { ret; }",
		"host/run.cu": "#include <math/gelu.cuh>\n__global__ void k() {}\nvoid run() { k<<<1, 1>>>(); }",
	}, map[string]string{
		"math": `cubin_library(name = "math", srcs = ["gelu.cu"], hdrs = ["gelu.cuh"], visibility = ` +
			`["//visibility:public"])`,
		"table": `cubin_library(name = "table", srcs = ["table.ptx"], visibility = ["//visibility:public"])`,
		"norm": `cubin_binary(name = "norm", srcs = ["norm.cu"], deps = [":norm_lib", "//math", "//table"])
cubin_test(name = "norm_test", binary = ":norm", recipe = "norm.textproto")
cubin_library(name = "norm_lib", hdrs = ["shape.h"], visibility = ["//visibility:public"])`,
		"raw":  `cubin_binary(name = "call", srcs = ["call.ptx"], deps = ["//math"])`,
		"host": `cuda_library(name = "run", srcs = ["run.cu"], deps = ["//math"], visibility = ["//visibility:public"])`,
	})
	if printed != "" {
		t.Errorf("Gazelle printed %s", printed)
	}
	for folder, load := range map[string]string{
		"host": `"@cubin//rules:cc.bzl", "cuda_library"`, "raw": `"@cubin//rules:defs.bzl", "cubin_binary"`,
	} {
		if got := buildFile(t, dir, folder); !strings.Contains(got, load) {
			t.Errorf("%s does not load %s:\n%s", folder, load, got)
		}
	}
}

func TestExistingTargetsAreKeptUp(t *testing.T) {
	run(t, map[string]string{
		"lib/BUILD.bazel": `cubin_library(name = "mine", hdrs = glob(["*.cuh"]) + ["include/b.cuh"], ` +
			`includes = ["include"])`,
		"lib/a.cuh":         "",
		"lib/include/b.cuh": "",
		"old/old.cuh":       "",
		"app/BUILD.bazel": `cubin_binary(name = "both", srcs = ["one.cu", "two.cu", "gone.cu"], max_registers = 32, ` +
			`deps = ["//old", "@elsewhere//:lib"])
cubin_binary(name = "gone", srcs = ["gone.cu"])
cubin_test(name = "gone_test", binary = ":gone", recipe = "gone.textproto")
cuda_library(name = "host", srcs = ["host.cu"], deps = ["//cc:lib", "//old"])`,
		"app/one.cu":  "#include <b.cuh>\n__global__ void one() {}",
		"app/two.cu":  "__global__ void two() {}",
		"app/host.cu": `#include "lib/a.cuh"`,
	}, map[string]string{
		"lib": `cubin_library(name = "mine", hdrs = glob(["*.cuh"]) + ["include/b.cuh"], includes = ["include"])`,
		"app": `cubin_binary(name = "both", srcs = ["one.cu", "two.cu"], max_registers = 32, ` +
			`deps = ["//lib:mine", "@elsewhere//:lib"])
cuda_library(name = "host", srcs = ["host.cu"], deps = ["//cc:lib", "//lib:mine"])`,
	})
}

func TestSymbolInTwoLibraries(t *testing.T) {
	definition := `extern "C" __device__ int step(int x) { return x; }`
	user := "extern \"C\" __device__ int step(int x);\n__global__ void k() {}"
	_, printed := run(t, map[string]string{
		"a/a.cu": definition, "b/b.cu": definition, "open/open.cu": user, "chosen/chosen.cu": user,
		"chosen/BUILD.bazel": "# gazelle:resolve cubin step //b\n",
	}, map[string]string{
		"open":   `cubin_binary(name = "open", srcs = ["open.cu"])`,
		"chosen": `cubin_binary(name = "chosen", srcs = ["chosen.cu"], deps = ["//b"])`,
	})
	if want := "//open: step is in several libraries"; !strings.Contains(printed, want) {
		t.Errorf("Gazelle printed %q, want %q", printed, want)
	}
}
