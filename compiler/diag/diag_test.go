package diag_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/diag"
)

func TestAnErrorShowsItsLineAndANote(t *testing.T) {
	f := diag.File{Name: "a b.ptx", Data: []byte("\ufefffirst\r\n\t/*é*/ second\x1b[2J\r\n")}
	got := f.Errorf(strings.Index(string(f.Data), "second"), "bad %d", 2).Notef(f.At(3), "see").Error()
	want := "a b.ptx:2:8: error: bad 2\n\t/*é*/ second\ufffd[2J\n\t      ^\na b.ptx:1:1: note: see\nfirst\n^"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestALongLineIsCut(t *testing.T) {
	f := diag.File{Name: "a", Data: []byte(strings.Repeat("x", 1e6))}
	if got := f.Errorf(5e5, "bad").Error(); len(got) > 400 || !strings.HasPrefix(got, "a:1:500001:") {
		t.Errorf("%.500s", got)
	}
}

func TestJoinSortsAndDropsRepeats(t *testing.T) {
	f := diag.File{Name: "a", Data: []byte("1\n2")}
	var list diag.List
	err := diag.Join(f.Errorf(2, "late"), nil, diag.List{f.Errorf(2, "late"), f.Errorf(0, "early")})
	if !errors.As(err, &list) || len(list) != 2 || list[0].Message != "early" {
		t.Error(err)
	}
	if err := diag.Join(list, context.Canceled); !errors.Is(err, context.Canceled) || diag.Join(nil, nil) != nil {
		t.Error(err)
	}
}

func TestSuggestNamesOnlyNearWords(t *testing.T) {
	for name, want := range map[string]string{"sahred": "shared", "glob": "global", "cons": "const", "texture": ""} {
		got := diag.Suggest(name, slices.Values([]string{"shared", "global", "const"}))
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
