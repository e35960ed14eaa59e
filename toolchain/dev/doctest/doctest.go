// Package doctest runs the commands of a Markdown page and compares what they print with what the page shows.
//
// A page runs from top to bottom, in one new folder. Two kinds of fenced block count.
//
// A block whose first line is a comment with only a file's name, as in "// saxpy.ptx" or "# BUILD.bazel", writes that
// file, with the comment. A later block of the same name replaces it. Blocks indented in a list do not count.
//
// A block marked "console" holds commands, each after "$ " and followed by its output and errors:
//
//	$ cubinc -arch=sm_86 saxpy.ptx -o saxpy.cubin
//	$ cubinc dis saxpy.cubin
//	...
//	    /*0000*/ MOV R1, c[0x0][0x28] ; ...
//	...
//
// There is no shell. Quotes group words, a backslash at the end of a line continues it, and a word that starts
// with # begins a comment. "cat FILE" and "echo $?" work. An argument that is the path of a file in a folder of the
// repository, such as compiler/testdata/kernels/adam.ptx, is copied to that path first.
//
// In the output, a line of "..." stands for any number of lines, and "..." inside a line for any text.
// Blanks at the end of a line do not count. A command that fails must show a line of its output.
//
// An update rewrites the output that differs. It keeps the lines of "...", and puts between them the part of the new
// output that is most like the old. So write "..." and roughly the lines that you want, or for the
// whole output nothing, then update, and read the result.
package doctest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	fence  = "```"
	prompt = "$ "
)

// Page is a parsed Markdown file.
type Page struct {
	path  string
	lines []string
	steps []step
}

// step writes a file or runs a command.
type step struct {
	file       string   // or else
	words      []string // of the command
	line       int      // where the step starts, from 1
	start, end int      // the file's contents or the command's output, as indices of lines
}

// Read parses a page.
func Read(path string) (*Page, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := &Page{path: path, lines: strings.Split(string(text), "\n")}
	fileName := regexp.MustCompile(`^(?://|#) ([\w./-]*\.\w+)$`)
	for i := 0; i < len(p.lines); i++ {
		language, opens := strings.CutPrefix(p.lines[i], fence)
		if !opens {
			continue
		}
		start := i + 1
		length := slices.Index(p.lines[start:], fence)
		if length < 0 {
			return nil, fmt.Errorf("%s:%d: this block is never closed", path, start)
		}
		i = start + length
		name := fileName.FindStringSubmatch(p.lines[start])
		switch {
		case language == "console":
			p.readCommands(start, i)
		case name != nil && filepath.IsLocal(name[1]):
			p.steps = append(p.steps, step{file: name[1], line: start + 1, start: start, end: i})
		}
	}
	return p, nil
}

func (p *Page) readCommands(start, end int) {
	for i := start; i < end; {
		s := step{line: i + 1}
		command, isCommand := strings.CutPrefix(p.lines[i], prompt)
		for i++; i < end && strings.HasSuffix(command, `\`); i++ {
			command = strings.TrimSuffix(command, `\`) + p.lines[i]
		}
		s.words = splitWords(command)
		s.start = i
		for i < end && !strings.HasPrefix(p.lines[i], prompt) {
			i++
		}
		s.end = i
		if isCommand && len(s.words) > 0 {
			p.steps = append(p.steps, s)
		}
	}
}

func splitWords(command string) (words []string) {
	quoted := regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	for _, word := range regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`).FindAllString(command, -1) {
		if word[0] == '#' {
			break
		}
		words = append(words, quoted.ReplaceAllString(word, "$1$2"))
	}
	return words
}

// Uses reports whether one of the page's commands runs a program.
func (p *Page) Uses(program string) bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.file == "" && s.words[0] == program })
}

// Runner runs pages.
type Runner struct {
	Repository string // its root
	Folder     string // where the files go and the commands run
	Update     bool   // rewrite the page in place of reporting a difference
	// Command prepares a program, or returns nil if pages may not run it.
	Command func(program string, args []string) *exec.Cmd

	status int // of the latest command
}

// Run returns an error for each command that does not print what the page shows.
func (r *Runner) Run(p *Page) error {
	var errs []error
	var updated []string
	copied := 0 // lines of the page that are in updated
	for _, s := range p.steps {
		shown := p.lines[s.start:s.end]
		fresh, err := r.runStep(s, shown)
		switch {
		case err != nil:
			errs = append(errs, fmt.Errorf("%s:%d: %w", p.path, s.line, err))
		case fresh != nil:
			updated = slices.Concat(updated, p.lines[copied:s.start], fresh)
			copied = s.end
		}
	}
	if copied > 0 {
		text := strings.Join(append(updated, p.lines[copied:]...), "\n")
		errs = append(errs, os.WriteFile(p.path, []byte(text), 0o666))
	}
	return errors.Join(errs...)
}

// runStep returns what the page should show in place of shown, or nil if that is to stay.
func (r *Runner) runStep(s step, shown []string) (fresh []string, err error) {
	if s.file != "" {
		return nil, r.write(s.file, []byte(strings.Join(shown, "\n")+"\n"))
	}
	output, err := r.execute(s.words[0], s.words[1:])
	if err != nil {
		return nil, err
	}
	got := splitLines(output)
	command := strings.Join(s.words, " ")
	switch {
	case !matches(shown, got) && r.Update:
		return rewrite(shown, got), nil
	case !matches(shown, got):
		return nil, fmt.Errorf("%s prints something else. If that is intended, run with -update.\n%s", command, output)
	case r.status != 0 && !slices.ContainsFunc(shown, func(line string) bool { return !isGap(line) }):
		return nil, fmt.Errorf("%s fails, and the page does not show it:\n%s", command, output)
	}
	return nil, nil
}

func (r *Runner) write(name string, data []byte) error {
	path := filepath.Join(r.Folder, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
}

func (r *Runner) execute(program string, args []string) (output string, err error) {
	for _, arg := range args {
		path := arg[strings.Index(arg, "=")+1:]
		if !strings.Contains(path, "/") || !filepath.IsLocal(path) {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(r.Repository, path)); err == nil {
			if err := r.write(path, data); err != nil {
				return "", err
			}
		}
	}
	previous := r.status
	r.status = 0
	switch {
	case program == "echo" && slices.Equal(args, []string{"$?"}):
		return fmt.Sprintln(previous), nil
	case program == "cat" && len(args) == 1:
		data, err := os.ReadFile(filepath.Join(r.Folder, args[0]))
		return string(data), err
	}
	cmd := r.Command(program, args)
	if cmd == nil {
		return "", fmt.Errorf("the test cannot run %s: put it in a block marked sh", program)
	}
	cmd.Dir = r.Folder
	data, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		r.status = exit.ExitCode()
		err = nil
	}
	return string(data), err
}

func splitLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, trimEnd(line))
	}
	return lines
}

func trimEnd(line string) string { return strings.TrimRight(line, " \t\r\n") }
