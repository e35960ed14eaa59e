package action

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/outfile"
)

// Limits on what is read whole. A source has a lower one than other files.
const (
	maxFileSize   = 512 << 20
	maxStreamSize = 64 << 20 // a pipe's size is not known, so its buffer is copied as it grows
)

type output struct {
	path string
	data []byte

	place outfile.Place // set by commit, as is file
	file  *outfile.File
}

func (v *invocation) resolve(path string) string { return outfile.From(v.Dir, path) }

// fileError names the path as it was given, so that no message mentions a sandbox or a temporary file.
func fileError(verb, path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}

func (v *invocation) readFile(path string) ([]byte, error) { return v.readUpTo(path, maxFileSize) }

// readUpTo reads a file, or standard input for "-".
func (v *invocation) readUpTo(path string, limit int64) ([]byte, error) {
	if path == "-" && v.Stdin != nil {
		v.read = append(v.read, "/dev/stdin") // which may stand for a file that is named as an output
		return readAll("standard input", v.Stdin, 0, limit)
	}
	f, err := os.Open(v.resolve(path))
	if err != nil {
		return nil, fileError("read", path, err)
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return nil, fileError("read", path, err)
	}
	v.read = append(v.read, path)
	return readAll(path, f, info.Size(), limit)
}

func readAll(name string, r io.Reader, expected, limit int64) ([]byte, error) {
	if expected == 0 {
		limit = min(limit, maxStreamSize)
	}
	if expected <= limit {
		b := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
		n, err := b.ReadFrom(io.LimitReader(r, limit+1))
		if err != nil {
			return nil, fileError("read", name, err)
		}
		if n <= limit {
			return b.Bytes(), nil
		}
	}
	return nil, fmt.Errorf("%s is too large: the limit is %d MiB", name, limit>>20)
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// write queues an output file. With no path, the data goes to standard output.
func (v *invocation) write(path string, data []byte) {
	if path == "" {
		v.stdout.Write(data)
		return
	}
	v.outputs = append(v.outputs, output{path: path, data: data})
}

// commit writes every output in full before it replaces any, so that a failure keeps all the old files.
func (v *invocation) commit() error {
	if err := v.locateOutputs(); err != nil {
		return err
	}
	// What goes to a pipe cannot be taken back, so it waits for the rest.
	for _, direct := range []bool{false, true} {
		for i := range v.outputs {
			o := &v.outputs[i]
			if o.place.Direct() != direct {
				continue
			}
			var err error
			if o.file, err = o.place.Create(); err != nil {
				return fileError("write", o.path, err)
			}
			defer o.file.Discard()
			_, _ = o.file.Write(o.data) // Close reports a failure
			if err := o.file.Close(); err != nil {
				return fileError("write", o.path, err)
			}
		}
	}
	if err := v.ctx.Err(); err != nil {
		return err
	}
	for _, o := range v.outputs {
		if err := o.file.Commit(); err != nil {
			return fileError("write", o.path, err)
		}
	}
	for _, path := range v.obsolete {
		if err := os.Remove(v.resolve(path)); err != nil {
			return fileError("remove", path, err)
		}
	}
	return nil
}

// locateOutputs refuses an output that would replace an input or another output.
func (v *invocation) locateOutputs() error {
	taken := map[string]bool{}
	for i := range v.outputs {
		o := &v.outputs[i]
		var err error
		if o.place, err = outfile.Locate(v.resolve(o.path)); err != nil {
			return fileError("write", o.path, err)
		}
		if v.wasRead(o.place) {
			return fmt.Errorf("cannot write %s: it is an input", o.path)
		}
		if !o.place.Direct() && taken[o.place.Key()] {
			return fmt.Errorf("%s is named for two outputs", o.path)
		}
		taken[o.place.Key()] = true
	}
	return nil
}

func (v *invocation) wasRead(place outfile.Place) bool {
	return place.Exists() && slices.ContainsFunc(v.read, func(input string) bool { return place.Holds(v.resolve(input)) })
}
