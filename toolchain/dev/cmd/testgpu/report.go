package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rules-cubin/rules_cubin/toolchain/internal/driver"
)

// report is written as the cases end, so that a run which takes the machine down still leaves it behind.
// The terminal gets all of it but the cases that pass.
type report struct {
	file           *os.File
	terminal       *log.Logger
	passed, failed int
	err            error // the first in writing
}

func startReport(path string, on device, terminal io.Writer) (*report, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	r := &report{file: file, terminal: log.New(terminal, "", 0)}
	r.show("GPU:    " + on.name)
	r.show("Driver: " + on.driver)
	r.show("Target: " + on.target.Name)
	r.show("Commit: " + describeCommit())
	r.show("Date:   " + time.Now().UTC().Format(time.RFC3339))
	r.show("")
	return r, nil
}

func (r *report) write(line string) {
	_, err := fmt.Fprintln(r.file, line)
	r.err = cmp.Or(r.err, err)
}

func (r *report) show(line string) {
	r.write(line)
	r.terminal.Println(line)
}

func (r *report) add(level, name string, failure error) {
	if failure == nil {
		r.passed++
		r.write(fmt.Sprintf("ok   %-7s %s", level, name))
		return
	}
	r.failed++
	r.show(fmt.Sprintf("FAIL %-7s %s: %s", level, name, strings.ReplaceAll(failure.Error(), "\n", "\n    ")))
}

func (r *report) finish() error {
	r.show(fmt.Sprintf("%d passed, %d failed", r.passed, r.failed))
	r.terminal.Println("The report is in", r.file.Name())
	return errors.Join(r.err, r.file.Close())
}

func describeCommit() string {
	printed, err := exec.Command("git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*").Output()
	if err != nil {
		return "unknown: this is no git checkout"
	}
	return strings.TrimSpace(string(printed))
}

// describeDriver adds the driver's own version, which its API does not tell, where Linux shows it.
func describeDriver(gpu *driver.GPU) string {
	description := "CUDA " + gpu.CUDA
	banner, err := os.ReadFile("/proc/driver/nvidia/version")
	if err != nil {
		return description
	}
	return fmt.Sprintf("%s, version %s", description, regexp.MustCompile(`\d+(\.\d+)+`).Find(banner))
}
