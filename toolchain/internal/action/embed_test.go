package action_test

import (
	"fmt"
	"go/format"
	"os/exec"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

const cProgram = `#include <stdio.h>
#include "k.h"
#include "k.h"
int main(void) {
  fwrite(my_kernels_data, 1, my_kernels_size, stdout);
  printf("%s %d", my_kernels_sha256, (int)((size_t)my_kernels_data % 16));
  for (size_t i = 0; i < my_kernels_kernel_count; i++) {
    const cubin_kernel *k = &my_kernels_kernels[i];
    printf(" %s %zu", k->name, k->param_size);
    for (size_t j = 0; j < k->param_count; j++) printf(" %zu+%zu", k->params[j].offset, k->params[j].size);
  }
  return 0;
}
`

const goProgram = `package main

import "fmt"

func main() {
	fmt.Print(MyKernels, MyKernelsSHA256, " 0")
	for _, k := range MyKernelsKernels {
		fmt.Printf(" %s %d", k.Name, k.ParamSize)
		for _, p := range k.Params {
			fmt.Printf(" %d+%d", p.Offset, p.Size)
		}
	}
}
`

func (f folder) exec(line string) string {
	f.Helper()
	words := strings.Fields(line)
	cmd := exec.CommandContext(f.Context(), words[0], words[1:]...)
	cmd.Dir = f.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// embedAwkwardNames writes k.h, k.c and k.go, and returns what a program that uses them must print.
func embedAwkwardNames(f folder) string {
	const awkward = "*/\"\\\n??/ %s`é\xff7"
	f.writeCubin("86",
		handMade(target.SM86, cubin.Kernel{Name: awkward, Params: []cubin.Param{{Size: 4}, {Offset: 8, Size: 8}}}))
	f.writeCubin("90", handMade(target.SM90, cubin.Kernel{Name: "none"}))
	f.succeed("fatbin -o both 86 90")
	f.succeed("embed --symbol=my-kernels --header k.h --source k.c --go k.go 86 90")
	return fmt.Sprintf("%s%s 0 %s 16 0+4 8+8 none 0", f.read("both"), sum(f.read("both")), awkward)
}

func (f folder) prints(program, want string) {
	f.Helper()
	if got := f.exec(program); got != want {
		f.Errorf("%s printed %q", program, got[max(0, len(got)-120):])
	}
}

func TestEmbeddedBytesAndNamesReachGo(t *testing.T) {
	f := newFolder(t, map[string]string{"main.go": goProgram})
	f.prints("go run main.go k.go", embedAwkwardNames(f))
	if formatted, err := format.Source([]byte(f.read("k.go"))); err != nil || string(formatted) != f.read("k.go") {
		t.Errorf("the Go file is not as gofmt leaves it: %v", err)
	}
}

func TestEmbedRefusesLayoutsThatDifferByArchitecture(t *testing.T) {
	f := newFolder(t, nil)
	f.writeCubin("86", handMade(target.SM86, cubin.Kernel{Name: "k", Params: []cubin.Param{{Size: 4}}}))
	f.writeCubin("90", handMade(target.SM90, cubin.Kernel{Name: "k", Params: []cubin.Param{{Size: 8}}}))
	f.fail("embed --symbol=k --go k.go 86 90", "kernel k lays out its parameters differently")
	f.fail("fatbin -o out 86 86", "two cubins are for sm_86")
	f.succeed("embed --symbol=1st --source k.c 86")
	f.contains(f.read("k.c"), "cubin_1st_data[] = {\n127,69,76,70,")
}
