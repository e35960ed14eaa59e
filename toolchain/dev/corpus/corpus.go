// Package corpus finds the suites of real kernels and recorded results that are too large for the repository.
//
// The tests that read them have the build tag corpus or exhaustive.
package corpus

import (
	"os"
	"path/filepath"
)

// Variable names the corpus's folder in the environment. A relative path starts at the repository's root.
const Variable = "RULES_CUBIN_CORPUS"

// beside is the folder if the variable is not set. The Makefile has the same default.
const beside = "../shared/corpus"

// Path returns the path of something in the corpus, from anywhere in the repository.
func Path(elements ...string) string {
	folder := os.Getenv(Variable)
	if folder == "" {
		folder = beside
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(repository(), folder)
	}
	return filepath.Join(folder, filepath.Join(elements...))
}

// repository returns the nearest folder upward that has a go.mod, or else the working directory.
func repository() string {
	folder, err := os.Getwd()
	for ; err == nil && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return "."
}
