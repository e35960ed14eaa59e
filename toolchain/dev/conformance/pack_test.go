//go:build corpus || exhaustive

package conformance_test

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/corpus"
)

var update = flag.Bool("update", false, "pack the corpus's suites into testdata again")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readTree returns the contents of the files below root, by path.
func readTree(t *testing.T, tree fs.FS, root string) map[string][]byte {
	files := map[string][]byte{}
	must(t, fs.WalkDir(tree, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[path], err = fs.ReadFile(tree, path)
		return err
	}))
	return files
}

// pack writes the files in the order of their names and with one date, so that the same files give the same zip.
func pack(t *testing.T, path string, files map[string][]byte) {
	const firstOfJanuary1980 = 1<<5 | 1
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.ModifiedDate = firstOfJanuary1980 //nolint:staticcheck // Modified would add a field to each entry
		header.SetMode(0o644)
		entry, err := archive.CreateHeader(header)
		must(t, err)
		_, err = entry.Write(files[name])
		must(t, err)
	}
	must(t, archive.Close())
	must(t, os.WriteFile(path, packed.Bytes(), 0o666))
}

func TestPackedSuites(t *testing.T) {
	for _, suite := range []string{"ops", "random"} {
		t.Run(suite, func(t *testing.T) {
			path := "testdata/" + suite + ".zip"
			want := readTree(t, os.DirFS(corpus.Path()), suite)
			if *update {
				pack(t, path, want)
			}
			archive, err := zip.OpenReader(path)
			must(t, err)
			got := readTree(t, archive, suite)
			must(t, archive.Close())
			if !maps.EqualFunc(got, want, bytes.Equal) {
				t.Errorf("%s differs from the corpus: run this test with -update", path)
			}
		})
	}
}
