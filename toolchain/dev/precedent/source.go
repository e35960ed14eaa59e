package precedent

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A Source is one PTX module.
type Source struct {
	Name string // its path below the folder or archive that holds it, such as ops/int/add.s32.ptx
	Text []byte
}

// Load reads every .ptx and .ptx.xz file in a folder or a zip archive, or else the one file that path names.
func Load(path string) ([]Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return loadTree(os.DirFS(path), ".")
	}
	if filepath.Ext(path) != ".zip" {
		return loadTree(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = archive.Close() }()
	return loadTree(archive, ".")
}

func loadTree(tree fs.FS, root string) ([]Source, error) {
	var sources []Source
	err := fs.WalkDir(tree, root, func(path string, _ fs.DirEntry, err error) error {
		name, packed := strings.CutSuffix(path, ".xz")
		if err != nil || !strings.HasSuffix(name, ".ptx") {
			return err
		}
		text, err := fs.ReadFile(tree, path)
		if err == nil && packed {
			xz := exec.Command("xz", "--decompress", "--stdout")
			xz.Stdin = bytes.NewReader(text)
			text, err = xz.Output()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		sources = append(sources, Source{name, text})
		return nil
	})
	return sources, err
}

var (
	targetLine = regexp.MustCompile(`\.target\s+sm_\w+`)
	oldVersion = regexp.MustCompile(`\.version\s+[1-7]\.\d`)
)

// retargeted returns the module as written for arch, in a PTX version that knows every target.
func (s Source) retargeted(arch string) []byte {
	text := targetLine.ReplaceAll(s.Text, []byte(".target "+arch))
	return oldVersion.ReplaceAll(text, []byte(".version 8.0"))
}
