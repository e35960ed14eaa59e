package lower

import (
	"os"
	"strings"
	"testing"

	"github.com/rules-cubin/rules_cubin/compiler/ptx"
)

func TestEveryOpcodeIsLowered(t *testing.T) {
	for op := ptx.OpInvalid + 1; op < ptx.NumOps; op++ {
		if operations[op].lower == nil {
			t.Errorf("%s has no row", op)
		}
	}
}

// supportTable returns the table in Markdown. Neighbours with the same modifiers share a row.
func supportTable() string {
	text := "| Instructions | Modifiers |\n| --- | --- |\n"
	var names []string
	for op := ptx.OpInvalid + 1; op < ptx.OpLabel; op++ {
		names = append(names, "`"+op.String()+"`")
		if op+1 < ptx.OpLabel && operations[op+1].mods == operations[op].mods {
			continue
		}
		var mods []string
		for m := range ptx.NumMods {
			if operations[op].mods.Has(m) {
				mods = append(mods, m.String())
			}
		}
		cell := "none"
		if mods != nil {
			cell = "`" + strings.Join(mods, " ") + "`"
		}
		text = text + "| " + strings.Join(names, " ") + " | " + cell + " |\n"
		names = nil
	}
	return text
}

func TestDocumentationHasTheTable(t *testing.T) {
	page, err := os.ReadFile("../../../docs/ptx.md")
	if err != nil {
		t.Fatal(err)
	}
	page = []byte(strings.ReplaceAll(string(page), "\r\n", "\n"))
	if want := supportTable(); !strings.Contains(string(page), "\n"+want+"\n") {
		t.Errorf("docs/ptx.md should hold:\n%s", want)
	}
	for r := ptx.SregNone + 1; r < ptx.NumSregs; r++ {
		if name := strings.Replace(r.String(), "pm_64", "pmN_64", 1); !strings.Contains(string(page), "`"+name) {
			t.Errorf("docs/ptx.md does not name %s", name)
		}
	}
}
