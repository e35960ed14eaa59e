package launch_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/target"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/launchtest"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, options launch.Options, image []byte) *launch.Session {
	t.Helper()
	session, err := launch.Open(options, image)
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return session
}

func TestLaunchFromAFatbin(t *testing.T) {
	fatbin, err := cubin.WriteFatbin([][]byte{launchtest.Cubin(t, target.SM86), launchtest.Cubin(t, target.SM90)})
	must(t, err)
	for arch, want := range map[string]*target.Target{"": target.SM86, "sm_90": target.SM90} {
		session := open(t, launch.Options{Arch: arch}, fatbin)
		x, err := launch.Upload(session, []float32{1, 2, 3})
		must(t, err)
		config := launch.Config{Kernel: "saxpy", Grid: launch.Dim{2}, Block: launch.Dim{2}}
		stats, err := session.Launch(t.Context(), config, int32(3), float32(2), x, x)
		must(t, err)
		got, err := launch.Download[float32](session, x)
		must(t, err)
		must(t, launch.Compare(got, []float32{3, 6, 9}, nil))
		if session.Target() != want || stats.Counters.WarpInstructions == 0 {
			t.Errorf("ran %s with counters %+v", session.Target().Name, stats.Counters)
		}
	}
}

func TestStructArgumentAndSymbol(t *testing.T) {
	session := open(t, launch.Options{}, launchtest.Cubin(t, target.SM86))
	table, err := session.Symbol("table")
	must(t, err)
	out, err := session.Alloc(table.Size)
	must(t, err)
	initial, err := launch.Download[uint32](session, table)
	must(t, err)
	value := struct{ Words [4]uint32 }{[4]uint32(initial)}
	config := launch.Config{Kernel: "echo16", Grid: launch.Dim{1}, Block: launch.Dim{1}}
	_, err = session.Launch(t.Context(), config, out, value)
	must(t, err)
	got, err := launch.Download[uint32](session, out)
	must(t, err)
	must(t, launch.Compare(got, []uint32{41, 42, 43, 44}, nil))
}

func TestMisuse(t *testing.T) {
	session := open(t, launch.Options{}, launchtest.Cubin(t, target.SM86))
	out, err := session.Alloc(6)
	must(t, err)
	config := launch.Config{Kernel: "echo4", Grid: launch.Dim{1}, Block: launch.Dim{1}}
	_, plainInt := session.Launch(t.Context(), config, out, 7)
	_, noGrid := session.Launch(t.Context(), launch.Config{Kernel: "echo4", Block: launch.Dim{1}}, out, int32(7))
	_, ragged := launch.Download[uint32](session, out)
	_, outside := session.Read(launch.Buffer{Address: out.Address + 4, Size: 4})
	_, nothing := launch.Open(launch.Options{})
	for want, err := range map[string]error{
		"has type int, which has no fixed size": plainInt, "is empty": noGrid, "not a whole number": ragged,
		"do not lie within one buffer": outside, "do not fit": session.Write(out, make([]byte, 7)), "no cubin": nothing,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	config = launch.Config{Kernel: "wild_store", Grid: launch.Dim{1}, Block: launch.Dim{2}}
	_, err = session.Launch(t.Context(), config, out)
	if fault, ok := errors.AsType[*emulator.Fault](err); !ok || fault.Kind != emulator.OutOfBounds {
		t.Errorf("got %v, want an out-of-bounds fault", err)
	}
}

func TestBlockNeedsTooManyRegisters(t *testing.T) {
	module, err := cubin.Read(launchtest.Cubin(t, target.SM86))
	must(t, err)
	module.Kernel("wild_store").Registers = 65
	image, err := cubin.Write(module)
	must(t, err)
	session := open(t, launch.Options{}, image)
	must(t, session.Check(launch.Config{Kernel: "wild_store", Grid: launch.Dim{1}, Block: launch.Dim{896}}, []int{8}))
	err = session.Check(launch.Config{Kernel: "wild_store", Grid: launch.Dim{1}, Block: launch.Dim{897}}, []int{8})
	if err == nil || !strings.Contains(err.Error(), "65 registers") {
		t.Errorf("got %v", err)
	}
}
