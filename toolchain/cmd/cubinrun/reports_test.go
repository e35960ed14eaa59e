package main

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// slices returns the trace's slices as "track name".
func (w workspace) slices(t *testing.T) (list []string) {
	t.Helper()
	var trace struct {
		TraceEvents []struct {
			Name, Ph string
			Tid      int
		}
	}
	must(t, json.Unmarshal(w.read(t, "trace.json"), &trace))
	for _, event := range trace.TraceEvents {
		if event.Ph == "X" {
			list = append(list, fmt.Sprint(event.Tid, " ", event.Name))
		}
	}
	return list
}

// junit returns the test cases as "name outcome".
func (w workspace) junit(t *testing.T) (list []string) {
	t.Helper()
	var document struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Class   string `xml:"classname,attr"`
			Outcome struct {
				XMLName xml.Name
				Text    string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	must(t, xml.Unmarshal(w.read(t, "test.xml"), &document))
	for _, c := range document.Cases {
		if outcome := c.Outcome.XMLName.Local; c.Class != "//kernels:test" || (outcome == "") != (c.Outcome.Text == "") {
			t.Errorf("the case %+v lacks its target or its message", c)
		}
		list = append(list, strings.TrimSpace(c.Name+" "+c.Outcome.XMLName.Local))
	}
	return list
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReports(t *testing.T) {
	const odd = `<b a="1">]]>&`
	w := newWorkspace(t, nil)
	w.run(t, `
		step { name: '`+odd+`' allocate { type: U32 count: 32 } }
		step { name: "twice" repeat { times { u32: 2 }
			step { name: "run" launch { kernel: "wild_store" block: 32 arg { result: '`+odd+`' } } } } }
		step { name: "wrong" expect { got { result: '`+odd+`' } want { all: 0 } } }
		step { name: "fault" launch { kernel: "wild_store" block: 33 arg { result: '`+odd+`' } } }
		step { allocate { type: U8 count: 1 } }`, nil, exitFailed, "2 runs", `step "wrong"`, `step "fault"`)
	equal(t, w.junit(t), odd, "twice", "wrong failure", "fault failure", "allocate#6 skipped")
	equal(t, w.slices(t), "1 "+odd, "1 run", "1 run", "1 twice", "1 wrong", "1 fault")
	var steps []string
	for _, r := range w.records(t) {
		steps = append(steps, fmt.Sprint(r.Version, " ", r.Action, r.Iteration, r.Counters.GetStoreSectors(), r.Error != ""))
	}
	equal(t, steps, "1 allocate[] 0 false", "1 launch[0] 4 false", "1 launch[1] 4 false", "1 repeat[] 0 false",
		"1 expect[] 0 true", "1 launch[] 0 true")

	w.run(t, "step {}", nil, exitRefused)
	equal(t, w.junit(t), "recipe error")
}

func TestReportsGoWhereTheUserOfBazelRunIs(t *testing.T) {
	w, user := newWorkspace(t, nil), workspace(t.TempDir())
	t.Setenv("BUILD_WORKING_DIRECTORY", string(user))
	w.run(t, saxpyRecipe, []string{"--trace=trace.json"}, 0)
	equal(t, user.slices(t), "1 x", "1 y", "1 run", "1 check")
}

func TestInterruptedRunLeavesWholeReports(t *testing.T) {
	w := newWorkspace(t, map[string]string{"recipe": `cubin: "kernels.cubin"` + saxpyRecipe})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status := run(ctx, []string{w.path("recipe")}, io.Discard, io.Discard); status != exitFailed {
		t.Errorf("exit status %d", status)
	}
	equal(t, w.junit(t), "x failure", "y skipped", "run skipped", "check skipped")
	equal(t, w.slices(t), "1 x")
}
