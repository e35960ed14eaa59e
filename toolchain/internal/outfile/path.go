package outfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// From returns what a path means to someone in the given folder. Unlike filepath.Join it does not clean
// the result, which would be wrong for a ".." that follows a link.
func From(folder, path string) string {
	if folder == "" || filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator) + path
}

// Relative returns the way from the folder of file to another file.
// It follows links only where the way as spelled would lead elsewhere.
func Relative(file, other string) (string, error) {
	folder, _ := filepath.Split(file)
	otherFolder, name := filepath.Split(other)
	from, err1 := filepath.Abs(folder)
	to, err2 := filepath.Abs(otherFolder)
	way, err3 := filepath.Rel(from, to)
	realFrom, err4 := realFolder(folder)
	realTo, err5 := realFolder(otherFolder)
	// A folder that is missing is for the write to report.
	if reached, _ := realFolder(From(folder, way)); reached != realTo && err4 == nil && err5 == nil {
		way, err3 = filepath.Rel(realFrom, realTo)
	}
	return filepath.Join(way, name), cmp.Or(err1, err2, err3)
}

// realFolder returns a folder's absolute path without links.
func realFolder(folder string) (string, error) {
	folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
	if err != nil || filepath.IsAbs(folder) {
		return folder, err
	}
	working, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(From(working, folder))
}
