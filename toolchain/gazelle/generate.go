package gazelle

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazel-contrib/bazel-gazelle/v2/rule"
	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/buildtools/build"
	"github.com/bmatcuk/doublestar/v4"
)

// target is a rule with sources, as it is to be written.
type target struct {
	kind, name string
	srcs, hdrs []string
	deps       []string // as the build file has them
	isNew      bool
}

// needs is what a rule's sources ask for, for Resolve to find.
type needs struct {
	includes []include
	symbols  []string
	deps     []string // as the build file has them
}

// include is an #include line in a file of the given folder.
type include struct{ folder, name string }

// plan arranges one folder's files into targets. A file that a rule already lists stays there.
type plan struct {
	args    language.GenerateArgs
	targets []*target
	owned   map[string]bool
	taken   map[string]bool // rule names
}

// Configure notes the files that the package lists, for the folders below it.
func (*cubinLanguage) Configure(c *config.Config, rel string, f *rule.File) {
	if f == nil {
		return
	}
	var listed []string
	for _, r := range f.Rules {
		for _, attribute := range []string{"srcs", "hdrs"} {
			files, _ := listedFiles(r, attribute, filepath.Dir(f.Path))
			for _, name := range files {
				listed = append(listed, path.Join(rel, name))
			}
		}
	}
	c.Exts[languageName] = listed
}

func (*cubinLanguage) GenerateRules(args language.GenerateArgs) language.GenerateResult {
	// A new package here would cut the enclosing one off from its files.
	listed, _ := args.Config.Exts[languageName].([]string)
	isHere := func(file string) bool { return strings.HasPrefix(file, args.Rel+"/") }
	if args.File == nil && slices.ContainsFunc(listed, isHere) {
		return language.GenerateResult{}
	}
	p := plan{args: args, owned: map[string]bool{}, taken: map[string]bool{}}
	var result language.GenerateResult
	for _, other := range args.OtherGen {
		p.taken[other.Name()] = true
	}
	if args.File != nil {
		for _, existing := range args.File.Rules {
			p.adopt(existing)
			if recipe := existing.AttrString("recipe"); p.kind(existing) == testKind && recipe != "" && !p.exists(recipe) {
				result.Empty = append(result.Empty, rule.NewRule(testKind, existing.Name()))
			}
		}
	}
	p.placeNewFiles()

	for _, t := range p.targets {
		generated := rule.NewRule(t.kind, t.name)
		if len(t.srcs)+len(t.hdrs) == 0 {
			result.Empty = append(result.Empty, generated)
			continue
		}
		for attribute, files := range map[string][]string{"srcs": t.srcs, "hdrs": t.hdrs} {
			if len(files) > 0 {
				generated.SetAttr(attribute, files)
			}
		}
		if t.isNew && t.kind != binaryKind && (args.File == nil || !args.File.HasDefaultVisibility()) {
			generated.SetAttr("visibility", []string{"//visibility:public"})
		}
		result.Gen = append(result.Gen, generated)
		result.Imports = append(result.Imports, p.needs(t))

		if recipe := t.name + ".textproto"; t.kind == binaryKind && !p.owned[recipe] && p.exists(recipe) {
			test := rule.NewRule(testKind, p.freeName(t.name+"_test"))
			test.SetAttr("binary", ":"+t.name)
			test.SetAttr("recipe", recipe)
			result.Gen = append(result.Gen, test)
			result.Imports = append(result.Imports, nil)
		}
	}
	return result
}

// kind returns a rule's kind from before any map_kind directive.
func (p *plan) kind(r *rule.Rule) string {
	for original, mapped := range p.args.Config.KindMap {
		if mapped.KindName == r.Kind() {
			return original
		}
	}
	return r.Kind()
}

// exists reports whether a listed file is still there. Labels are taken on trust.
func (p *plan) exists(name string) bool {
	if strings.ContainsAny(name, ":@") || strings.HasPrefix(name, "//") || slices.Contains(p.args.GenFiles, name) ||
		p.taken[name] {
		return true
	}
	_, err := os.Stat(filepath.Join(p.args.Dir, filepath.FromSlash(name)))
	return err == nil
}

// adopt notes the files that an existing rule lists, and takes over its upkeep if they are plain lists.
func (p *plan) adopt(existing *rule.Rule) {
	p.taken[existing.Name()] = true
	p.owned[existing.AttrString("recipe")] = true
	kind := p.kind(existing)
	if kind != libraryKind && kind != binaryKind && kind != hostLibraryKind {
		return
	}
	srcs, plainSrcs := listedFiles(existing, "srcs", p.args.Dir)
	hdrs, plainHdrs := listedFiles(existing, "hdrs", p.args.Dir)
	for _, name := range slices.Concat(srcs, hdrs) {
		p.owned[strings.TrimPrefix(name, ":")] = true
	}
	if plainSrcs && plainHdrs && len(srcs)+len(hdrs) > 0 {
		p.targets = append(p.targets,
			&target{kind: kind, name: existing.Name(), srcs: srcs, hdrs: hdrs, deps: existing.AttrStrings("deps")})
	}
}

// listedFiles returns the files that an attribute names, and whether it is a plain list or absent.
// In any other expression, such as a glob or a select, each string is a pattern over the folder's files.
func listedFiles(r *rule.Rule, attribute string, dir string) (files []string, plain bool) {
	expression := r.Attr(attribute)
	if expression == nil {
		return nil, true
	}
	if list, ok := expression.(*build.ListExpr); ok && len(build.Strings(list)) == len(list.List) {
		return build.Strings(list), true
	}
	build.Walk(expression, func(node build.Expr, _ []build.Expr) {
		if pattern, ok := node.(*build.StringExpr); ok {
			matches, _ := doublestar.Glob(os.DirFS(dir), pattern.Value) // a string that is no pattern matches nothing
			files = append(files, matches...)
		}
	})
	return files, false
}

// placeNewFiles drops deleted files, gives each program a target of its own, and puts the rest in a library.
func (p *plan) placeNewFiles() {
	gone := func(name string) bool { return !p.exists(name) }
	for _, t := range p.targets {
		t.srcs, t.hdrs = slices.DeleteFunc(t.srcs, gone), slices.DeleteFunc(t.hdrs, gone)
	}
	for _, name := range p.args.RegularFiles {
		if p.owned[name] {
			continue
		}
		extension := path.Ext(name)
		stem := strings.TrimSuffix(name, extension)
		switch extension {
		case ".cu", ".ptx", ".sass":
			switch found := scan(p.args.Dir, name); {
			case found.launches:
				p.add(hostLibraryKind, stem).srcs = []string{name}
			case found.hasKernel:
				p.add(binaryKind, stem).srcs = []string{name}
			default:
				p.library().srcs = append(p.library().srcs, name)
			}
		case ".cuh", ".h", ".hpp":
			if extension == ".cuh" || scan(p.args.Dir, name).isDevice || p.includedHere(name) {
				p.library().hdrs = append(p.library().hdrs, name)
			}
		}
	}
}

// includedHere reports whether a CUDA file of the folder includes a header of the same folder.
func (p *plan) includedHere(header string) bool {
	return slices.ContainsFunc(p.args.RegularFiles, func(name string) bool {
		if extension := path.Ext(name); extension != ".cu" && extension != ".cuh" {
			return false
		}
		includes := scan(p.args.Dir, name).includes
		return slices.Contains(includes, header) || slices.Contains(includes, path.Join(p.args.Rel, header))
	})
}

func (p *plan) add(kind, name string) *target {
	t := &target{kind: kind, name: p.freeName(name), isNew: true}
	p.targets = append(p.targets, t)
	return t
}

// library returns the folder's first library. A new one leaves the folder's name to a program that needs it.
func (p *plan) library() *target {
	for _, t := range p.targets {
		if t.kind == libraryKind {
			return t
		}
	}
	name := path.Base(cmp.Or(p.args.Rel, "root"))
	for _, extension := range []string{".cu", ".ptx", ".sass"} {
		if slices.Contains(p.args.RegularFiles, name+extension) {
			if found := scan(p.args.Dir, name+extension); found.hasKernel || found.launches {
				return p.add(libraryKind, name+"_lib")
			}
		}
	}
	return p.add(libraryKind, name)
}

func (p *plan) freeName(name string) string {
	for p.taken[name] || slices.Contains(p.args.RegularFiles, name) {
		name += "_cubin"
	}
	p.taken[name] = true
	return name
}

func (p *plan) needs(t *target) needs {
	n := needs{deps: t.deps}
	var defined []string
	for _, name := range slices.Concat(t.srcs, t.hdrs) {
		found := scan(p.args.Dir, name)
		for _, included := range found.includes {
			n.includes = append(n.includes, include{path.Join(p.args.Rel, path.Dir(name)), included})
		}
		n.symbols = append(n.symbols, found.externs...)
		defined = append(defined, found.defines...)
	}
	n.symbols = slices.DeleteFunc(n.symbols, func(symbol string) bool { return slices.Contains(defined, symbol) })
	return n
}
