package precedent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// DefaultCache returns the folder for the output of NVIDIA's programs, within the user's cache.
func DefaultCache() (string, error) {
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "rules_cubin", "precedent"), err
}

// Ptxas returns ptxas's cubin of a source. It shares the default cache with the precedent check.
func Ptxas(ctx context.Context, arch string, source Source, flags ...string) ([]byte, error) {
	folder, err := DefaultCache()
	if err != nil {
		return nil, err
	}
	cubins, err := openCache(ctx, folder, "ptxas")
	if err != nil {
		return nil, err
	}
	cubin, err := compiler{program: "ptxas", flags: flags, cache: cubins}.cubin(ctx, arch, source.retargeted(arch))
	if err == nil && len(cubin) == 0 {
		return nil, fmt.Errorf("ptxas refuses %s", source.Name)
	}
	return cubin, err
}
