package doctest

import (
	"slices"
	"strings"
)

const ellipsis = "..."

// isGap reports whether a line of a page stands for any number of lines.
func isGap(line string) bool { return strings.TrimSpace(line) == ellipsis }

// matches reports whether a page's lines describe the output.
func matches(shown, got []string) bool {
	// ends[n] says that the lines so far can describe got[:n].
	ends := make([]bool, len(got)+1)
	ends[0] = true
	for _, line := range shown {
		next := make([]bool, len(ends))
		for n := range next {
			if isGap(line) {
				next[n] = ends[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && ends[n-1] && lineMatches(line, got[n-1])
			}
		}
		ends = next
	}
	return ends[len(got)]
}

func lineMatches(shown, got string) bool {
	parts := strings.Split(trimEnd(shown), ellipsis)
	rest, ok := strings.CutPrefix(got, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, ok = strings.Cut(rest, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// rewrite returns lines that describe got, with the gaps of shown. It never returns nil.
func rewrite(shown, got []string) []string {
	fresh := []string{}
	afterGap := false
	for len(shown) > 0 {
		if isGap(shown[0]) {
			fresh = append(fresh, shown[0])
			shown = shown[1:]
			afterGap = true
			continue
		}
		length := slices.IndexFunc(shown, isGap)
		beforeGap := length >= 0
		if !beforeGap {
			length = len(shown)
		}
		excerpt := shown[:length]
		start, end := closest(excerpt, got, afterGap, beforeGap)
		for _, line := range got[start:end] {
			// A line that still matches stays, with its ellipses.
			if i := slices.IndexFunc(excerpt, func(old string) bool { return lineMatches(old, line) }); i >= 0 {
				line = excerpt[i]
			}
			fresh = append(fresh, line)
		}
		shown = shown[length:]
		got = got[end:]
	}
	if !afterGap {
		fresh = append(fresh, got...)
	}
	return fresh
}

// closest returns the range of got that is most like an excerpt. A side without a gap is fixed at that end of got.
func closest(excerpt, got []string, afterGap, beforeGap bool) (start, end int) {
	length := min(len(excerpt), len(got))
	if afterGap {
		best := -1.0
		for candidate := range len(got) - length + 1 {
			score := 0.0
			for i := range length {
				score += likeness(excerpt[i], got[candidate+i])
			}
			if score > best && (beforeGap || candidate+length == len(got)) {
				best = score
				start = candidate
			}
		}
	}
	if !beforeGap {
		return start, len(got)
	}
	return start, start + length
}

// likeness is 1 for a line that matches, and otherwise up to a half, by the share of its words that are there.
func likeness(shown, got string) float64 {
	if lineMatches(shown, got) {
		return 1
	}
	words := strings.Fields(shown)
	others := strings.Fields(got)
	common := 0
	for _, word := range words {
		if slices.Contains(others, word) {
			common++
		}
	}
	return float64(common) / float64(2*max(len(words), len(others)))
}
