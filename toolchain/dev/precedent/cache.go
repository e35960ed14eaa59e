package precedent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// A cache is a folder for the output of one version of one of NVIDIA's programs. Several runs may share it.
type cache struct{ folder string }

func openCache(ctx context.Context, root, program string) (*cache, error) {
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", program, err)
	}
	folder := filepath.Join(root, program+"-"+digest(version))
	return &cache{folder}, os.MkdirAll(folder, 0o700)
}

func (c *cache) read(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(c.folder, name))
}

// write stores a file so that no reader sees a part of it.
func (c *cache) write(name string, data []byte) error {
	file, err := os.CreateTemp(c.folder, "partial")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), filepath.Join(c.folder, name))
}

func digest(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
