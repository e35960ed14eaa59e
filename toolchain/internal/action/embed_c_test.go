//go:build dropin

package action_test

import (
	"testing"
)

func TestEmbeddedBytesAndNamesReachCAndCpp(t *testing.T) {
	f := newFolder(t, map[string]string{"main.c": cProgram, "main.cc": cProgram})
	want := embedAwkwardNames(f)
	f.exec("gcc -std=c99 -pedantic -Wall -Wextra -Werror -c k.c")
	f.exec("gcc -std=c99 -Wall -Werror main.c k.o -o from-c")
	f.exec("g++ -Wall -Werror main.cc k.o -o from-cc")
	f.prints("./from-c", want)
	f.prints("./from-cc", want)
}
