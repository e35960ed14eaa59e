// Package outfile replaces files atomically: at every moment a path has its old contents or all of its new ones.
//
// The new contents go to a temporary file in the same folder, which one rename then puts in place. So a full
// disk or a kill leaves the old file as it was. Nothing is synced, so a loss of power is the file system's affair.
//
// A rename would replace a symbolic link itself, so links are followed first, and the file at the end of the chain is
// replaced or created. A device, a pipe or an open descriptor such as /dev/stdout has no name to rename onto,
// and is written directly.
package outfile

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	temporaryPrefix = ".cubinc-"
	maxLinks        = 40 // in one chain, as on Linux
)

// IsTemporary reports whether a name is that of an unfinished output, which a kill can leave behind.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// Place is where an output goes.
type Place struct {
	path   string      // absolute and free of links, unless direct
	direct bool        // written in place
	old    fs.FileInfo // nil if there is no file yet
}

// Locate follows a path's symbolic links, dangling ones included. It changes nothing.
func Locate(path string) (Place, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		old = nil
	case err != nil:
		return Place{}, err
	case old.IsDir():
		return Place{}, &fs.PathError{Op: "open", Path: path, Err: syscall.EISDIR}
	case !old.Mode().IsRegular():
		return Place{path: path, direct: true, old: old}, nil
	}
	for range maxLinks + 1 {
		folder, name := filepath.Split(path)
		if folder, err = realFolder(folder); err != nil {
			return Place{}, err
		}
		path = filepath.Join(folder, name)
		if holdsDescriptors(folder) {
			return Place{path: path, direct: true, old: old}, nil
		}
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return Place{path: path, old: old}, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return Place{}, err
		}
		path = From(folder, path)
	}
	return Place{}, &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
}

// holdsDescriptors reports whether a folder's entries stand for open files. Whoever holds such a file open would not
// see one that took its name.
func holdsDescriptors(folder string) bool {
	return folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}

// Exists reports whether there is an old file.
func (p Place) Exists() bool { return p.old != nil }

// Direct reports whether writes reach the place at once, and cannot be taken back.
func (p Place) Direct() bool { return p.direct }

// Key is equal for two places if one output would replace the other. It is empty for a direct place.
func (p Place) Key() string {
	if p.direct {
		return ""
	}
	return p.path
}

// Holds reports whether a path names the regular file at this place, by any spelling, symbolic link or hard link.
func (p Place) Holds(path string) bool {
	if p.old == nil {
		other, err := Locate(path)
		return err == nil && other.path == p.path
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && os.SameFile(info, p.old)
}

// File is an output being written. It ends with Commit or Discard.
type File struct {
	file      *os.File // nil once closed
	temporary string   // empty if there is nothing to rename or remove
	final     string
	err       error // the first failure, after which Commit refuses
}

// Create starts the new contents. They get the old file's permissions, if there is one.
func (p Place) Create() (*File, error) {
	if p.direct {
		file, err := os.OpenFile(p.path, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return nil, err
		}
		return &File{file: file}, nil
	}
	permissions := fs.FileMode(0o666)
	if p.old != nil {
		permissions = p.old.Mode().Perm()
	}
	temporary := filepath.Join(filepath.Dir(p.path), temporaryPrefix+strconv.FormatUint(rand.Uint64(), 36))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return nil, err
	}
	if p.old != nil {
		_ = file.Chmod(permissions) // undoes the umask, on a file system that has permissions
	}
	return &File{file: file, temporary: temporary, final: p.path}, nil
}

// Write adds to the new contents.
func (f *File) Write(data []byte) (n int, err error) {
	if f.err == nil {
		n, f.err = f.file.Write(data)
	}
	return n, f.err
}

// Close ends the contents and reports whether all were stored. The old file is still in place.
func (f *File) Close() error {
	if f.file != nil {
		f.err = cmp.Or(f.err, f.file.Close())
		f.file = nil
	}
	return f.err
}

// Commit puts the new contents in place. If anything has failed, it keeps the old file instead.
func (f *File) Commit() error {
	defer f.Discard()
	if err := f.Close(); err != nil || f.temporary == "" {
		return err
	}
	if err := os.Rename(f.temporary, f.final); err != nil {
		return err
	}
	f.temporary = ""
	return nil
}

// Discard drops the new contents. After Commit it does nothing.
func (f *File) Discard() {
	// The failure that led here is the one to report.
	_ = f.Close()
	if f.temporary != "" {
		_ = os.Remove(f.temporary)
		f.temporary = ""
	}
}
