package telemetry

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	telemetrypb "github.com/rules-cubin/rules_cubin/proto/telemetry"
)

// Summary gathers a run's outcome in memory that does not grow with its iterations.
type Summary struct {
	outermost map[string]*telemetrypb.Record
	totals    []*total
	byStep    map[string]*total
}

// total sums the executions of a step that launches or reports.
type total struct {
	last         *telemetrypb.Record
	runs         int
	gpuMicros    float64
	instructions uint64
}

// NewSummary returns an empty summary.
func NewSummary() *Summary {
	return &Summary{outermost: map[string]*telemetrypb.Record{}, byStep: map[string]*total{}}
}

// Add takes one record.
func (s *Summary) Add(record *telemetrypb.Record) {
	if len(record.Iteration) == 0 {
		s.outermost[record.Step] = record
	}
	if record.Counters == nil && record.GpuUs == nil && len(record.Values) == 0 {
		return
	}
	t := s.byStep[record.Step]
	if t == nil {
		t = new(total)
		s.byStep[record.Step] = t
		s.totals = append(s.totals, t)
	}
	t.last = record
	t.runs++
	t.gpuMicros += record.GetGpuUs()
	t.instructions += record.GetCounters().GetWarpInstructions()
}

// WriteText writes a line for each step that launched or reported: its mean cost, and its last values.
func (s *Summary) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, t := range s.totals {
		var facts []string
		if t.runs > 1 {
			facts = append(facts, fmt.Sprintf("%d runs", t.runs))
		}
		if t.last.Counters != nil {
			facts = append(facts, fmt.Sprintf("%d warp instructions a launch", t.instructions/uint64(t.runs)))
		}
		if t.last.GpuUs != nil {
			facts = append(facts, fmt.Sprintf("%.1f us a launch", t.gpuMicros/float64(t.runs)))
		}
		for _, v := range t.last.Values {
			facts = append(facts, v.Name+" = "+v.Value)
		}
		if _, err := fmt.Fprintf(table, "%s\t%s\n", t.last.Step, strings.Join(facts, ", ")); err != nil {
			return err
		}
	}
	return table.Flush()
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     seconds     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// seconds has no exponent in XML, which JUnit's schema forbids.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.6f", float64(s)), nil }

func problem(text string) *junitProblem {
	message, _, _ := strings.Cut(text, "\n")
	return &junitProblem{message, text}
}

// WriteJUnit writes a test case for each of the outermost steps. If the run failed and no step did,
// as with a bad recipe, its error gets a case of its own.
func (s *Summary) WriteJUnit(w io.Writer, name string, steps []string, runErr error) error {
	suite := junitSuite{Name: name}
	for _, step := range steps {
		record := s.outermost[step]
		c := junitCase{Name: step, Class: name, Time: seconds(record.GetDurationUs() / 1e6)}
		switch {
		case record == nil:
			c.Skipped = problem("the run stopped before this step")
			suite.Skipped++
		case record.Error != "":
			c.Failure = problem(record.Error)
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
		suite.Time += c.Time
	}
	if runErr != nil && suite.Failures == 0 {
		suite.Cases = append(suite.Cases, junitCase{Name: "recipe", Class: name, Error: problem(runErr.Error())})
		suite.Errors++
	}
	suite.Tests = len(suite.Cases)
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	return err
}
