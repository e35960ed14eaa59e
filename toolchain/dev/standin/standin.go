// Package standin lets a test binary stand in for the small programs of a shell, so that tests need Go alone.
package standin

import (
	"fmt"
	"os"
	"strings"
)

// The first argument of the test binary, for each program.
const (
	Succeed = "stand-in-succeed"
	Fail    = "stand-in-fail" // prints its other arguments first
)

// Main belongs at the start of TestMain. It returns unless the process is a stand-in.
func Main() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case Succeed:
		os.Exit(0)
	case Fail:
		fmt.Println(strings.Join(os.Args[2:], " "))
		os.Exit(1)
	}
}

// Path returns the test binary's.
func Path() string {
	path, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return path
}

// Line returns the command line of a program, quoted as for a shell.
func Line(program string) string { return "'" + Path() + "' " + program }
