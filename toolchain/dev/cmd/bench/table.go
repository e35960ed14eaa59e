package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// table prints Markdown, padded to read well in a terminal too.
type table struct {
	title string
	rows  [][]string
}

func newTable(title string, columns ...string) *table {
	return &table{title: title, rows: [][]string{columns}}
}

func (t *table) add(cells ...any) {
	row := make([]string, len(t.rows[0]))
	for i, cell := range cells {
		switch cell := cell.(type) {
		case time.Duration:
			row[i] = fmt.Sprintf("%.1f ms", 1e3*cell.Seconds())
			if cell >= time.Second {
				row[i] = fmt.Sprintf("%.2f s", cell.Seconds())
			}
		case float64:
			row[i] = fmt.Sprintf("%.2f", cell)
		default:
			row[i] = fmt.Sprint(cell)
		}
	}
	t.rows = append(t.rows, row)
}

// print prints nothing for a table with no rows.
func (t *table) print(out io.Writer) error {
	if len(t.rows) == 1 {
		return nil
	}
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "### %s\n\n", t.title)
	for n, row := range t.rows {
		fmt.Fprintf(&text, "| %-*s |", widths[0], row[0])
		for i, cell := range row[1:] {
			fmt.Fprintf(&text, " %*s |", widths[i+1], cell)
		}
		if n == 0 {
			text.WriteString("\n|" + strings.Repeat("-", widths[0]+2) + "|")
			for _, width := range widths[1:] {
				text.WriteString(strings.Repeat("-", width+1) + ":|")
			}
		}
		text.WriteByte('\n')
	}
	_, err := fmt.Fprintln(out, text.String())
	return err
}
