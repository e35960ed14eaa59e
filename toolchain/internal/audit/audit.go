// Package audit warns of hazards in stored code.
//
// A compile never writes code with a hazard, but the verifier learns new ones, and a cubin from an earlier
// release may have them. Such a file still opens: the commands that take it do their job, and print this warning.
package audit

import (
	"errors"
	"fmt"

	"github.com/rules-cubin/rules_cubin/compiler/cubin"
	"github.com/rules-cubin/rules_cubin/compiler/verify"
)

// Remedy says what to do about a hazard in a cubin.
const Remedy = "On a GPU this code may give wrong results. If an earlier cubinc made it, rebuild it from its source."

// Warning returns lines that name the first hazard of each kernel in a cubin or fatbin, or "" if it finds none.
// Code that cannot be read or decoded, as some of ptxas's, gives no warning.
func Warning(name string, image []byte) string {
	images := [][]byte{image}
	if cubin.IsFatbin(image) {
		images, _ = cubin.ReadFatbin(image) // the command reports what it cannot read
	}
	text := ""
	for _, image := range images {
		module, err := cubin.Read(image)
		if err != nil {
			continue
		}
		for i := range module.Kernels {
			alone := cubin.Module{Target: module.Target, Kernels: module.Kernels[i : i+1]}
			if hazard, ok := errors.AsType[*verify.Hazard](verify.Module(&alone)); ok {
				text += fmt.Sprintf("%s: warning: hazard on %s in %v\n", name, module.Target.Name, hazard)
			}
		}
	}
	if text == "" {
		return ""
	}
	return text + Remedy + "\n"
}
