//go:build unix

// Package fulldisk makes the writes of a test's child process fail part of the way, as on a full disk.
package fulldisk

import (
	"os"
	"syscall"
)

const variable = "CUBIN_TEST_FULL_DISK"

// Setting goes into the child's environment.
const Setting = variable + "=1"

// room is how many bytes of each file can still be written.
const room = 16

// Apply limits the size of the process's files, if its parent asked for that.
func Apply() {
	if os.Getenv(variable) == "" {
		return
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}); err != nil {
		panic(err)
	}
}
