package main

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rules-cubin/rules_cubin/toolchain/dev/fulldisk"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func writeOld(path string) error { return os.WriteFile(path, []byte("old"), 0o600) }

func contents(path string) string { return string(must(os.ReadFile(path))) }

// snapshot maps each file under the working folder to its contents, and each link to its text.
func snapshot(t *testing.T) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Type() == fs.ModeSymlink:
			files[path] = "-> " + must(os.Readlink(path))
		case entry.Type().IsRegular():
			files[path] = contents(path)
		}
		return err
	}))
	return files
}

// refuses checks that a command fails with a message, and changes no file.
func refuses(t *testing.T, line, message string, environment ...string) {
	t.Helper()
	before := snapshot(t)
	cmd := exec.Command(cubinc, strings.Fields(line)...)
	cmd.Env = append(os.Environ(), environment...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), message) {
		t.Errorf("cubinc %s: %v: %s", line, cmd.ProcessState, out)
	}
	if !maps.Equal(before, snapshot(t)) {
		t.Errorf("cubinc %s changed a file, or left one", line)
	}
}

func TestALinkStaysAndItsTargetIsReplaced(t *testing.T) {
	inFolderWithModule(t, 1)
	run(t, cubinc, "in.ptx", "-o", "whole")
	check(t, os.MkdirAll("a/b", 0o700),
		os.Symlink("a/file", "relative"),
		os.Symlink(must(filepath.Abs("a/file")), "absolute"),
		os.Symlink("../../relative", "a/b/chained"),
		os.Symlink("a/b", "folder"),
		os.Symlink("../file", "a/b/up"),
		os.Symlink("folder/../file", "roundabout"),
		os.Symlink("a/new", "dangling"))
	for _, link := range []string{"relative", "absolute", "a/b/chained", "folder/up", "roundabout", "folder/../file"} {
		check(t, writeOld("a/file"))
		reader := must(os.Open("a/file"))
		want := snapshot(t)
		want["a/file"] = want["whole"]
		run(t, cubinc, "in.ptx", "-o", link)
		if !maps.Equal(snapshot(t), want) {
			t.Errorf("writing %s did not change a/file alone", link)
		}
		if string(must(io.ReadAll(reader))) != "old" {
			t.Errorf("writing %s changed the old file in place", link)
		}
		check(t, reader.Close())
	}
	run(t, cubinc, "in.ptx", "-o", "dangling")
	if must(os.Readlink("dangling")) != "a/new" || contents("a/new") != contents("whole") {
		t.Error("the dangling link's target was not created")
	}
}

func TestAnOutputKeepsItsPermissions(t *testing.T) {
	inFolderWithModule(t, 1)
	check(t, writeOld("out"), os.Symlink("out", "link"))
	for _, mode := range []fs.FileMode{0o600, 0o777, 0o444} {
		check(t, os.Chmod("out", mode))
		run(t, cubinc, "in.ptx", "-o", "link")
		if got := must(os.Stat("out")).Mode(); got != mode || contents("out") == "old" {
			t.Errorf("%v became %v", mode, got)
		}
	}
}

func TestDevicesPipesAndDescriptorsAreWrittenDirectly(t *testing.T) {
	inFolderWithModule(t, 1)
	run(t, cubinc, "in.ptx", "-o", "whole")
	check(t, os.Symlink(os.DevNull, "null"), syscall.Mkfifo("pipe", 0o600))
	run(t, cubinc, "in.ptx", "-o", "null", "--manifest", "null")
	if must(os.Readlink("null")) != os.DevNull {
		t.Error("the link to the device is gone")
	}

	received := make(chan string, 1)
	go func() { received <- contents("pipe") }()
	run(t, cubinc, "in.ptx", "-o", "pipe")
	if must(os.Lstat("pipe")).Mode().Type() != fs.ModeNamedPipe || <-received != contents("whole") {
		t.Error("the pipe did not get the cubin")
	}

	cmd := exec.Command(cubinc, "in.ptx", "-o", "/dev/stdout")
	redirected := must(os.Create("redirected"))
	cmd.Stdout = redirected
	check(t, cmd.Run())
	if string(must(io.ReadAll(redirected))) != contents("whole") {
		t.Error("the holder of standard output does not see the cubin")
	}
	check(t, redirected.Close())
}

func TestAFailedWriteKeepsTheOldOutput(t *testing.T) {
	inFolderWithModule(t, 20)
	run(t, cubinc, "in.ptx", "-o", "in.cubin")
	run(t, cubinc, "in.ptx", "-o", "other.cubin", "-arch=sm_90")
	run(t, cubinc, "bundle", "-o", "bundle", "other.cubin")
	check(t, writeOld("out"), os.Symlink("out", "link"), os.Symlink("new", "dangling"))
	for _, command := range []string{
		"in.ptx -o ", "dis in.cubin -o ", "analyze in.cubin -o ", "fatbin in.cubin -o ",
		"embed --symbol=s in.cubin --source ", "describe --cubin=in.cubin in.ptx --manifest ", "identify --name=n in.ptx -o ",
	} {
		for _, path := range []string{"out", "link", "dangling"} {
			refuses(t, command+path, "cannot write "+path+": file too large", fulldisk.Setting)
		}
	}
	refuses(t, "bundle -o bundle in.cubin", "cannot write bundle/", fulldisk.Setting)
	refuses(t, "in.ptx -o link --manifest absent/manifest", "cannot write absent/manifest")
}

func TestAnOutputNeedsAPlaceOfItsOwn(t *testing.T) {
	inFolderWithModule(t, 1)
	check(t, os.Symlink("in.ptx", "soft"), os.Link("in.ptx", "hard"), os.Symlink("out", "link"),
		os.Symlink("loop", "loop"), os.Mkdir("folder", 0o700))
	refuses(t, "in.ptx -o soft", "cannot write soft: it is an input")
	refuses(t, "in.ptx -o hard", "cannot write hard: it is an input")
	refuses(t, "identify --name=n soft -o in.ptx", "it is an input")
	refuses(t, "in.ptx -o out --manifest link", "link is named for two outputs")
	refuses(t, "in.ptx -o loop", "cannot write loop: too many levels of symbolic links")
	refuses(t, "in.ptx -o folder", "cannot write folder: is a directory")
}

func TestABundleReplacesAnOlderOne(t *testing.T) {
	inFolderWithModule(t, 1)
	for _, arch := range []string{"sm_86", "sm_90"} {
		run(t, cubinc, "in.ptx", "-o", "in.cubin", "-arch", arch)
		run(t, cubinc, "bundle", "-o", "bundle", "in.cubin")
		check(t, writeOld("bundle/sha256/.cubinc-killed"))
		run(t, cubinc, "verify", "bundle")
	}
}

// The compile is killed as soon as its temporary file appears, which is the worst moment.
func TestAKilledCompileLeavesTheOldOutputOrTheNew(t *testing.T) {
	inFolderWithModule(t, 1000)
	run(t, cubinc, "in.ptx", "-o", "whole.cubin")
	for _, name := range []string{"out", "link", "out", "link", "new"} {
		dir := t.TempDir()
		output := filepath.Join(dir, name)
		check(t, writeOld(filepath.Join(dir, "out")), os.Symlink("out", filepath.Join(dir, "link")))
		cmd := exec.Command(cubinc, "in.ptx", "-o", output)
		check(t, cmd.Start())
		for len(must(os.ReadDir(dir))) == 2 && contents(filepath.Join(dir, "out")) == "old" {
			time.Sleep(50 * time.Microsecond)
		}
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have finished
		got, err := os.ReadFile(output)
		if name == "new" && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if string(got) != "old" && string(got) != contents("whole.cubin") {
			t.Fatalf("%s has %d bytes: %v", name, len(got), err)
		}
	}
}

func TestManifestsAndBundlesMayLieBehindALink(t *testing.T) {
	inFolderWithModule(t, 1)
	check(t, os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "link"))
	run(t, cubinc, "in.ptx", "-o", "k.cubin", "--manifest=link/m.json")
	run(t, cubinc, "verify", "link/m.json", "a/b/m.json", "link/../b/m.json")
	run(t, cubinc, "bundle", "-o", "link/../bundle", "k.cubin")
	run(t, cubinc, "verify", "a/bundle", "link/../bundle")

	check(t, os.WriteFile("a/in.ptx", []byte(contents("in.ptx")+"// another file"), 0o600))
	run(t, cubinc, "link/../in.ptx", "-o", "other.cubin", "--manifest=other.json")
	run(t, cubinc, "verify", "other.json")

	asReleased := strings.Replace(contents("link/m.json"), "../../k.cubin", "../k.cubin", 1)
	check(t, os.WriteFile("link/old.json", []byte(asReleased), 0o600))
	run(t, cubinc, "verify", "link/old.json")
}

func TestStandardInputIsNotReplaced(t *testing.T) {
	inFolderWithModule(t, 1)
	source := contents("in.ptx")
	input := must(os.Open("in.ptx"))
	cmd := exec.Command(cubinc, "-", "-o", "in.ptx")
	cmd.Stdin = input
	out, _ := cmd.CombinedOutput()
	check(t, input.Close())
	if !strings.Contains(string(out), "it is an input") || contents("in.ptx") != source {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
}

func TestVerifyDoesNotWaitForAPipe(t *testing.T) {
	inFolderWithModule(t, 1)
	run(t, cubinc, "in.ptx", "-o", "/dev/stdout", "--manifest=m.json")
	refuses(t, "verify m.json", "dev/stdout is no regular file")
}
