// Package sasstest runs nvdisasm, the reference for instruction text, on behalf of tests.
package sasstest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/sass"
	"github.com/rules-cubin/rules_cubin/compiler/target"
)

// Refused stands for a word that nvdisasm does not decode.
const Refused = "<refused>"

var badAddress = regexp.MustCompile(`address 0x([0-9a-f]+)`)

// Disassemble returns nvdisasm's text for each word of the code.
func Disassemble(t testing.TB, arch *target.Target, code []byte) []string {
	t.Helper()
	nop, err := sass.EncodeAll(arch, nil, []sass.Inst{{Op: sass.NOP}})
	if err != nil {
		t.Fatal(err)
	}
	code, texts := slices.Clone(code), make([]string, len(code)/sass.InstBytes)
	path := filepath.Join(t.TempDir(), "words.bin")
	for {
		if err := os.WriteFile(path, code, 0o600); err != nil {
			t.Fatal(err)
		}
		var stderr bytes.Buffer
		cmd := exec.Command("nvdisasm", "--no-dataflow", "--binary", "SM"+strconv.Itoa(arch.SM), path)
		cmd.Stderr = &stderr
		listing, err := cmd.Output()
		if err == nil {
			fill(texts, string(listing))
			return texts
		}
		// One bad word suppresses the listing, so replace those that it names and try again.
		progress := false
		for _, m := range badAddress.FindAllStringSubmatch(stderr.String(), -1) {
			if offset, _ := strconv.ParseUint(m[1], 16, 32); texts[offset/sass.InstBytes] != Refused {
				texts[offset/sass.InstBytes] = Refused
				progress = true
				copy(code[offset:], nop)
			}
		}
		if !progress {
			t.Fatalf("nvdisasm: %v\n%s", err, &stderr)
		}
	}
}

func fill(texts []string, listing string) {
	for line := range strings.Lines(listing) {
		address, text, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "/*"), "*/")
		if offset, err := strconv.ParseUint(address, 16, 32); err == nil && texts[offset/sass.InstBytes] == "" {
			texts[offset/sass.InstBytes] = strings.TrimSpace(strings.TrimSuffix(text, ";"))
		}
	}
}
