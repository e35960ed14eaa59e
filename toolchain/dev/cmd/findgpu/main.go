// Command findgpu names the GPU and the target that suits it, or says why there is none. It is small, so that
// `make test-gpu` can ask before it builds the compiler or installs anything.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver"
)

func main() {
	log.SetFlags(0)
	found, err := find("")
	if err != nil {
		log.Fatalf("There is no GPU to test on: %v\n`make test` needs none.", err)
	}
	log.Print(found)
}

func find(library string) (string, error) {
	gpu, err := driver.Open(library)
	if err != nil {
		return "", err
	}
	arch, err := gpu.Target()
	err = errors.Join(err, gpu.Close())
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Found %s, which runs code for %s.", gpu.Name, arch.Name), nil
}
