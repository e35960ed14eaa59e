package precedent

// Every comparison has one shape. An observer walks a kernel and notes a figure about a topic, where a lower figure
// is the bolder one: the cycles from an IMAD.HI to a read of its result, or how surely an STS was waited for before
// its source was overwritten. The observers first walk ptxas's kernels, and the least figure of each topic is kept
// as evidence. Then they walk ours, and any figure below the evidence is a finding.
//
// The least figure seen is not always a limit: ptxas may just have had other work to put in between. So a rule
// says how often ptxas must have shown that very figure, not counting the places where something else explains it.
// A real limit is met again and again.

import (
	"fmt"
	"slices"
	"strings"
)

// A rule is one kind of topic.
type rule struct {
	// wording names a topic, with $1 and $2 for its names, $file for its register file and $from and $to for its roles.
	wording string
	// enough is how often ptxas must show its least figure. With 0, a topic that it never shows is a finding too.
	enough int
	// across is the rule for the same distance measured across a taken branch. Evidence of that kind counts only
	// for our own distances across branches, since ptxas may rely on the time that the branch takes.
	across *rule
	// excuse is a rule about the same two instructions. If its least figure is no lower, this rule's has another cause.
	excuse *rule
}

type topic struct {
	rule     *rule
	first    name
	second   name
	file     register // the first of its file
	from, to role
}

func (t topic) String() string {
	text := strings.NewReplacer("$file", fileNames[t.file], "$from", t.from.String(), "$to", t.to.String()).
		Replace(t.rule.wording)
	for i, n := range []name{t.first, t.second} {
		if n != (name{}) {
			text = strings.ReplaceAll(text, fmt.Sprintf("$%d", i+1), n.Value())
		}
	}
	return text
}

// An observation is a figure that one place shows.
type observation struct {
	topic  topic
	figure int
	place  place
	jumped bool // it spans a taken branch
	// incidental says that something else may explain the figure. It is a precedent, but no sign of a limit.
	incidental bool
}

type noter func(observation)

// A record is the boldest that ptxas was about a topic.
type record struct {
	least int
	times int
	place place
}

type evidence map[topic]*record

func (e evidence) note(o observation) {
	if o.jumped && o.topic.rule.across != nil {
		o.topic.rule = o.topic.rule.across
	}
	r := e[o.topic]
	if r == nil || o.figure < r.least {
		r = &record{least: o.figure, place: o.place}
		e[o.topic] = r
	}
	if o.figure == r.least && !o.incidental {
		r.times++
	}
}

// allows reports whether an observation of our code has precedent, or whether too little is known to say.
func (e evidence) allows(o observation) bool {
	r := e[o.topic]
	if r == nil {
		return o.topic.rule.enough > 0
	}
	if o.figure >= r.least || r.times < o.topic.rule.enough {
		return true
	}
	excuse := e[topic{rule: o.topic.rule.excuse, first: o.topic.first, second: r.place.inst().kind}]
	if excuse != nil && excuse.least >= r.least {
		return true
	}
	if !o.jumped || o.topic.rule.across == nil {
		return false
	}
	o.topic.rule = o.topic.rule.across
	r = e[o.topic]
	return r != nil && o.figure >= r.least
}

// A Finding is something that our code does and ptxas's does not.
type Finding struct {
	Topic    string
	Figure   int // our boldest; 0 for a topic that has no figures
	Kernels  int // how many of ours show it
	Place    string
	Evidence string // what ptxas does instead, if it shows the topic at all
}

func (f Finding) String() string {
	text := f.Topic
	if f.Evidence != "" {
		text += fmt.Sprintf(" = %d", f.Figure)
	}
	text += fmt.Sprintf("\n    in %d kernels, such as %s", f.Kernels, f.Place)
	if f.Evidence != "" {
		text += "\n    " + f.Evidence
	}
	return text
}

// A judge collects the observations that the evidence does not allow.
type judge struct {
	evidence evidence
	charges  map[topic]*charge
	shown    evidence // all that our code does, with precedent or without
}

type charge struct {
	boldest observation
	kernels map[*kernel]bool
}

func (j *judge) note(o observation) {
	j.shown.note(observation{topic: o.topic, figure: o.figure})
	if j.evidence.allows(o) {
		return
	}
	c := j.charges[o.topic]
	if c == nil {
		c = &charge{o, map[*kernel]bool{}}
		j.charges[o.topic] = c
	}
	c.kernels[o.place.kernel] = true
	isShorter := len(o.place.kernel.words) < len(c.boldest.place.kernel.words)
	if o.figure < c.boldest.figure || o.figure == c.boldest.figure && isShorter {
		c.boldest = o
	}
}

// habits returns our boldest figure for each topic.
func (j *judge) habits() map[string]int {
	habits := map[string]int{}
	for t, r := range j.shown {
		habits[t.String()] = r.least
	}
	return habits
}

func (j *judge) findings() []Finding {
	var findings []Finding
	for t, c := range j.charges {
		f := Finding{Topic: t.String(), Figure: c.boldest.figure, Kernels: len(c.kernels)}
		f.Place = c.boldest.place.String()
		r := j.evidence[t]
		if r != nil {
			f.Evidence = fmt.Sprintf("ptxas never goes under %d, which it shows %d times, as in %s",
				r.least, r.times, r.place)
		}
		findings = append(findings, f)
	}
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Topic, b.Topic) })
	return findings
}
