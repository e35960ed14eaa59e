package diag

import (
	"fmt"
	"iter"
)

// longestSuggestion keeps the quadratic comparison away from huge names.
const longestSuggestion = 80

// Suggest returns `; did you mean "NAME"?` for the candidate nearest to a misspelt name,
// or "" if none is near. Ties go to the first in sorted order.
func Suggest(name string, candidates iter.Seq[string]) string {
	if len(name) > longestSuggestion {
		return ""
	}
	best, limit := "", min((len(name)+2)/3, 3)
	for c := range candidates {
		if c == "" || c == name || len(c) > len(name)+limit || len(name) > len(c)+limit {
			continue
		}
		if d := editDistance(name, c); d < limit || d == limit && (best == "" || c < best) {
			best = c
			limit = d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
// It is the optimal string alignment distance, and keeps the last three rows of the table.
func editDistance(a, b string) int {
	older := make([]int, len(b)+1)
	old := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range old {
		old[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			d := old[j]
			if a[i] != b[j] {
				d = 1 + min(d, old[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row[j+1] = d
		}
		older, old = old, older
		old, row = row, old // the oldest row is written next
	}
	return old[len(b)]
}
