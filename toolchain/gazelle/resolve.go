package gazelle

import (
	"log"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazel-contrib/bazel-gazelle/v2/label"
	"github.com/bazel-contrib/bazel-gazelle/v2/rule"
	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/repo"
	"github.com/bazelbuild/bazel-gazelle/resolve"
)

// Imports lists what a library offers: its label, each header by every path that includes it, and each symbol.
func (*cubinLanguage) Imports(_ *config.Config, r *rule.Rule, f *rule.File) []resolve.ImportSpec {
	if r.Kind() == binaryKind || r.Kind() == testKind {
		return nil
	}
	dir := filepath.Dir(f.Path)
	offers := map[string]bool{label.New("", f.Pkg, r.Name()).String(): true}
	hdrs, _ := listedFiles(r, "hdrs", dir)
	for _, header := range hdrs {
		offers[path.Join(f.Pkg, header)] = true
		for _, searched := range r.AttrStrings("includes") {
			if rest, ok := strings.CutPrefix(path.Join(f.Pkg, header), path.Join(f.Pkg, searched)+"/"); ok {
				offers[rest] = true
			}
		}
	}
	// The device code of a cuda_library is linked into nothing else.
	if srcs, _ := listedFiles(r, "srcs", dir); r.Kind() != hostLibraryKind {
		for _, name := range srcs {
			for _, symbol := range scan(dir, name).defines {
				offers[symbol] = true
			}
		}
	}
	var specs []resolve.ImportSpec
	for _, offer := range slices.Sorted(maps.Keys(offers)) {
		specs = append(specs, resolve.ImportSpec{Lang: languageName, Imp: offer})
	}
	return specs
}

// Resolve sets a rule's deps. What no library offers is left to the toolchain, as <math.h> and vprintf are.
func (*cubinLanguage) Resolve(
	c *config.Config, index *resolve.RuleIndex, _ *repo.RemoteCache, r *rule.Rule, imports any, from label.Label,
) {
	wanted, ok := imports.(needs)
	if !ok {
		return
	}
	deps := map[string]bool{}
	for _, dep := range wanted.deps {
		// Other repositories and C++ libraries are not indexed, so nothing shows that they are unused.
		parsed, err := label.Parse(dep)
		known := len(providersOf(c, index, parsed.Abs("", from.Pkg).String())) > 0
		if err != nil || parsed.Repo != "" || r.Kind() == hostLibraryKind && !known {
			deps[dep] = true
		}
	}
	find := func(name string) bool {
		providers := providersOf(c, index, name)
		switch {
		case len(providers) == 0:
			return false
		case slices.ContainsFunc(providers, from.Equal):
		case len(providers) == 1:
			deps[providers[0].Rel(from.Repo, from.Pkg).String()] = true
		default:
			log.Printf("%s: %s is in several libraries, %v; choose one with # gazelle:resolve %s %s LABEL",
				from, name, providers, languageName, name)
		}
		return true
	}
	for _, included := range wanted.includes {
		if !find(path.Join(included.folder, included.name)) {
			find(path.Clean(included.name))
		}
	}
	for _, symbol := range wanted.symbols {
		find(symbol)
	}
	if len(deps) > 0 {
		r.SetAttr("deps", slices.Sorted(maps.Keys(deps)))
	}
}

func providersOf(c *config.Config, index *resolve.RuleIndex, name string) []label.Label {
	spec := resolve.ImportSpec{Lang: languageName, Imp: name}
	if chosen, ok := resolve.FindRuleWithOverride(c, spec, languageName); ok {
		return []label.Label{chosen}
	}
	var providers []label.Label
	for _, match := range index.FindRulesByImportWithConfig(c, spec, languageName) {
		providers = append(providers, match.Label)
	}
	return providers
}
