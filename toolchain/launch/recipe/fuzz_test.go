package recipe_test

import (
	"context"
	"io/fs"
	"testing"
	"time"

	"github.com/rules-cubin/rules_cubin/compiler/target"
	telemetrypb "github.com/rules-cubin/rules_cubin/proto/telemetry"
	"github.com/rules-cubin/rules_cubin/toolchain/dev/launchtest"
	"github.com/rules-cubin/rules_cubin/toolchain/emulator"
	"github.com/rules-cubin/rules_cubin/toolchain/launch"
	"github.com/rules-cubin/rules_cubin/toolchain/launch/recipe"
)

// FuzzRecipe reads, checks and runs a recipe whose every file has the given contents.
func FuzzRecipe(f *testing.F) {
	array := []byte("\x93NUMPY\x01\x00\x39\x00{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }" +
		"\x00\x00\x80\x3f\x00\x00\x00\x40")
	f.Add(`step { name: "x" allocate { file: "x.npy" } }
		step { launch { kernel: "saxpy" grid: 1 block: [2, 1] shared: 16
			arg { i32: 2 } arg { f32: 2 } arg { result: "x" } arg { result: "x" } } }
		step { expect { got { result: "x" offset: 4 } want { values: 6 } rtol: 1e-6 } }`, array)
	f.Add(`version: 1 argument { name: "n" type: I8 default: "3" } state { type: U64 count: 8 iota { start: 1 step: 2 } }
		payload { name: "p" file: "p.bin" type: U16 }
		step { name: "r" repeat { times { argument: "n" }
			step { name: "s" store { at { loop { base { state: 8 } stride: 8 repeat: "r" } } value { payload: "p" } }
			report { name: "w" value { word { at { word { at { state: 8 } } } type: BF16 } } } } } }
		step { fill { to { symbol: "table" } data { type: F16 random { seed: 1 min: -1 max: 1 } } } }
		step { copy { from { result: "s" } to { state: 0 } bytes: 2 } report { value { hex: "00ff" } } }
		step { expect { got { state: 0 } same_as { payload: "p" } want { type: U8 count: 2 } } }`, []byte{1, 2, 3, 4})
	cubin := launchtest.Cubin(f, target.SM86)
	f.Fuzz(func(t *testing.T, text string, file []byte) {
		message, err := recipe.Parse([]byte(text))
		if err != nil {
			return
		}
		session, err := launch.Open(launch.Options{Emulator: emulator.Options{MemoryLimit: 1 << 20, Workers: 1}}, cubin)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := recipe.Prepare(message, session, recipe.Inputs{ReadFile: func(name string) ([]byte, error) {
			if name == "absent" {
				return nil, fs.ErrNotExist
			}
			return file, nil
		}})
		if err != nil {
			return
		}
		// A recipe may rightly ask for years of work.
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		recorded := false
		err = plan.Run(ctx, recipe.Observer{Finished: func(r *telemetrypb.Record) { recorded = recorded || r.Error != "" }})
		if recorded && err == nil {
			t.Error("a step failed, and the run passed")
		}
	})
}
