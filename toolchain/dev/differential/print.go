package differential

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// scratchRegisters are for the inner values of an operation's sequence.
var scratchRegisters = []struct{ name, register string }{
	{"%th", "b16"}, {"%uh", "b16"}, {"%tw", "b32"}, {"%uw", "b32"}, {"%vw", "b32"}, {"%td", "b64"}, {"%ud", "b64"},
	{"%tp", "pred"}, {"%up", "pred"}, {"%tf", "f32"}, {"%uf", "f32"},
}

// PTX returns the program as a module.
func (p *Program) PTX() []byte {
	var prototypes, definitions bytes.Buffer
	var declarations []string
	for _, index := range slices.Backward(p.reachable()) {
		f := &p.functions[index]
		if index == 0 {
			definitions.WriteString("\n" + p.kernelHeader())
		} else {
			fmt.Fprintf(&prototypes, "%s;\n", f.header)
			definitions.WriteString("\n" + f.header)
		}
		printer := printer{names: make([]string, f.variables), moduleNeeds: declarations}
		printer.function(&definitions, f)
		declarations = printer.moduleNeeds
	}
	dialect := ".version 8.1\n.target sm_80"
	if p.legacy {
		dialect = ".version 6.3\n.target sm_60"
	}
	return fmt.Appendf(nil, "// Random program %d.\n%s\n.address_size 64\n\n%s%s%s",
		p.seed, dialect, &prototypes, strings.Join(declarations, ""), &definitions)
}

func (p *Program) kernelHeader() string {
	var declared []string
	for _, parameter := range p.parameters() {
		declared = append(declared, parameter.declaration)
	}
	return ".visible .entry test(\n\t" + strings.Join(declared, ",\n\t") + ")" + p.bounds
}

// printer writes one function.
type printer struct {
	out                        *bytes.Buffer
	names                      []string // of the variables
	registers                  [classCount]int
	moduleNeeds, functionNeeds []string
	jumpTables                 int
}

func (p *printer) function(out *bytes.Buffer, f *function) {
	var inLine, outOfLine bytes.Buffer
	p.out = &inLine
	for _, s := range f.statements {
		if s.kind == label && (s.outOfLine || p.out == &outOfLine) {
			fmt.Fprintf(p.out, "\tbra L%d;\n", s.targets[0])
			p.out = &inLine
			if s.outOfLine {
				p.out = &outOfLine
			}
		}
		p.statement(&s)
	}
	if p.out == &outOfLine {
		outOfLine.WriteString("\tbra END;\n")
	}
	inLine.WriteString("END:\n\tret;\n")
	inLine.Write(outOfLine.Bytes())

	fmt.Fprintf(out, "\n{\n%s", strings.Join(p.functionNeeds, ""))
	for c, count := range p.registers {
		if count > 0 {
			fmt.Fprintf(out, "\t.reg .%s %s<%d>;\n", classes[c].register, classes[c].prefix, count)
		}
	}
	for _, scratch := range scratchRegisters {
		if bytes.Contains(inLine.Bytes(), []byte(scratch.name)) {
			fmt.Fprintf(out, "\t.reg .%s %s;\n", scratch.register, scratch.name)
		}
	}
	fmt.Fprintf(out, "\n%s}\n", &inLine)
}

func (p *printer) statement(s *statement) {
	args := p.operands(s.op, s.args)
	guard := ""
	if s.guard != nil {
		guard = "@" + map[bool]string{true: "!"}[s.negated] + p.operand(s.guard, true) + " "
	}
	switch {
	case s.kind == operation:
		results := make([]string, len(s.results))
		for i, v := range s.results {
			results[i] = p.name(v)
		}
		p.instructions(s.op, guard, results, args)
	case s.kind == label:
		fmt.Fprintf(p.out, "L%d:\n", s.targets[0])
	case s.kind == branch && len(args) > 0:
		p.jumpTables++
		targets := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.targets), "[]"), " ", ", L")
		fmt.Fprintf(p.out, "T%d: .branchtargets L%s;\n\t%sbrx.idx %s, T%[1]d;\n", p.jumpTables, targets, guard, args[0])
	case s.kind == branch && s.isUniform:
		fmt.Fprintf(p.out, "\t%sbra.uni L%d;\n", guard, s.targets[0])
	case s.kind == branch:
		fmt.Fprintf(p.out, "\t%sbra L%d;\n", guard, s.targets[0])
	case s.viaEnd:
		fmt.Fprintf(p.out, "\t%sbra END;\n", guard)
	case s.kind == leave:
		fmt.Fprintf(p.out, "\t%sret;\n", guard)
	default:
		fmt.Fprintf(p.out, "\t%sexit;\n", guard)
	}
}

func (p *printer) newRegister(c class) string {
	p.registers[c]++
	return fmt.Sprint(classes[c].prefix, p.registers[c]-1)
}

func (p *printer) name(v *variable) string {
	if p.names[v.index] == "" {
		p.names[v.index] = p.newRegister(v.class)
	}
	return p.names[v.index]
}

func (p *printer) operands(o *op, args []*expr) []string {
	texts := make([]string, len(args))
	for i, arg := range args {
		if o != nil && o.args[i] == truthTable {
			texts[i] = literal(arg)
		} else {
			texts[i] = p.operand(arg, o == nil || o.registersOnly)
		}
	}
	return texts
}

// operand writes the instructions that compute e, and returns its register or literal.
func (p *printer) operand(e *expr, needsRegister bool) string {
	switch {
	case e.variable != nil:
		return p.name(e.variable)
	case e.op != nil:
		args := p.operands(e.op, e.args)
		result := p.newRegister(e.class)
		p.instructions(e.op, "", []string{result}, args)
		return result
	case !needsRegister && !e.viaMove && (e.class <= b64 || e.class == f32 || e.class == f64):
		return literal(e)
	}
	result := p.newRegister(e.class)
	fmt.Fprintf(p.out, "\tmov.%s %s, %s;\n", classes[e.class].register, result, literal(e))
	return result
}

func literal(e *expr) string {
	switch signed := signExtend(e.bits, e.class.width()); {
	case e.class == f32:
		return fmt.Sprintf("0f%08X", e.bits)
	case e.class == f64:
		return fmt.Sprintf("0d%016X", e.bits)
	case e.class <= b64 && -4096 <= signed && signed <= 4096:
		return fmt.Sprint(signed)
	}
	return fmt.Sprintf("%#x", e.bits)
}

func need(declarations *[]string, declaration string) {
	if declaration != "" && !slices.Contains(*declarations, declaration) {
		*declarations = append(*declarations, declaration)
	}
}

func (p *printer) instructions(o *op, guard string, results, args []string) {
	for _, declaration := range o.moduleNeeds {
		need(&p.moduleNeeds, declaration)
	}
	need(&p.functionNeeds, o.functionNeeds)
	for text, more := o.text, true; more; {
		var line string
		line, text, more = strings.Cut(text, "\n")
		p.out.WriteByte('\t')
		if !more {
			p.out.WriteString(guard)
		}
		for i := 0; i < len(line); i++ {
			switch {
			case line[i] != '$':
				p.out.WriteByte(line[i])
			case line[i+1] >= 'a':
				i++
				p.out.WriteString(args[line[i]-'a'])
			default:
				i++
				p.out.WriteString(results[line[i]-'A'])
			}
		}
		p.out.WriteString(terminator(line))
		p.out.WriteByte('\n')
	}
}

// terminator returns the semicolon that a line needs, unless it is a label or a brace.
func terminator(line string) string {
	if line == "{" || line == "}" || strings.HasSuffix(line, ":") {
		return ""
	}
	return ";"
}
