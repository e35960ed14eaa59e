package precedent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	undecodable = "UNDECODABLE" // the text of a word that nvdisasm refuses
	batchWords  = 100_000
	// cachedWords bounds a target's cache, which grows whenever our code changes. Past it, the cache starts anew.
	cachedWords = 6_000_000
	// showDescriptor is the bit without which listings for sm_8x leave out a global access's descriptor.
	showDescriptor = 101
)

// A disassembler asks nvdisasm about each instruction body once, and keeps the answers from run to run.
type disassembler struct {
	arch  string
	cache *cache
	texts map[word]string
}

// A cached batch is a series of records: a body, its text, and a newline.
func openDisassembler(arch string, c *cache) (*disassembler, error) {
	d := &disassembler{arch, c, map[word]string{}}
	batches, err := filepath.Glob(filepath.Join(c.folder, arch+"-*.texts"))
	if err != nil {
		return nil, err
	}
	for _, path := range batches {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for rest := string(data); len(rest) > wordBytes; {
			body := readWord([]byte(rest[:wordBytes]))
			d.texts[body], rest, _ = strings.Cut(rest[wordBytes:], "\n")
		}
	}
	if len(d.texts) > cachedWords {
		clear(d.texts)
		for _, path := range batches {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return d, err
}

// learn makes text answer for these bodies.
func (d *disassembler) learn(ctx context.Context, bodies []word) error {
	err := d.fetch(ctx, bodies)
	if err != nil {
		return err
	}
	var revealing []word
	for _, body := range bodies {
		if hidesDescriptor(d.texts[body]) {
			revealing = append(revealing, body.or(bit(showDescriptor)))
		}
	}
	return d.fetch(ctx, revealing)
}

func (d *disassembler) text(body word) string {
	text := d.texts[body]
	if !hidesDescriptor(text) {
		return text
	}
	revealed := d.texts[body.or(bit(showDescriptor))]
	if strings.Contains(revealed, "desc[") {
		return revealed
	}
	return text
}

func hidesDescriptor(text string) bool {
	return strings.Contains(text, ".E") && strings.Contains(text, "[R") && !strings.Contains(text, "desc[")
}

func (d *disassembler) fetch(ctx context.Context, bodies []word) error {
	var missing []word
	for _, body := range bodies {
		if d.texts[body] == "" {
			d.texts[body] = undecodable
			missing = append(missing, body)
		}
	}
	batches := slices.Collect(slices.Chunk(missing, batchWords))
	texts := make([][]string, len(batches))
	err := inParallel(len(batches), func(i int) (err error) {
		texts[i], err = d.run(ctx, batches[i])
		if err != nil {
			return err
		}
		var records []byte
		for j, body := range batches[i] {
			records = append(append(body.appendTo(records), texts[i][j]...), '\n')
		}
		return d.cache.write(d.arch+"-"+digest(records)+".texts", records)
	})
	for i := range batches {
		for j, text := range texts[i] {
			d.texts[batches[i][j]] = text
		}
	}
	return err
}

var badAddress = regexp.MustCompile(`address 0x([0-9a-f]+)`)

// run returns a text for each body. One bad word suppresses the listing, so it drops those and tries again.
func (d *disassembler) run(ctx context.Context, bodies []word) ([]string, error) {
	texts := make([]string, len(bodies))
	for {
		var code []byte
		var asked []int
		for i, body := range bodies {
			if texts[i] == "" {
				code = body.with(plainControl).appendTo(code)
				asked = append(asked, i)
			}
		}
		if len(asked) == 0 {
			return texts, nil
		}
		listing, messages, err := d.nvdisasm(ctx, code)
		if err == nil {
			readListing(listing, asked, texts)
			return texts, nil
		}
		bad := badAddress.FindAllStringSubmatch(messages, -1)
		if len(bad) == 0 {
			return nil, fmt.Errorf("nvdisasm: %w\n%s", err, messages)
		}
		for _, match := range bad {
			address, _ := strconv.ParseUint(match[1], 16, 32)
			texts[asked[address/wordBytes]] = undecodable
		}
	}
}

func (d *disassembler) nvdisasm(ctx context.Context, code []byte) (listing, messages string, err error) {
	var stdout, stderr bytes.Buffer
	err = withFile("words.bin", code, func(path string) error {
		machine := "SM" + strings.TrimPrefix(d.arch, "sm_")
		command := exec.CommandContext(ctx, "nvdisasm", "--no-dataflow", "--binary", machine, path)
		command.Stdout = &stdout
		command.Stderr = &stderr
		return command.Run()
	})
	return stdout.String(), stderr.String(), err
}

// readListing puts the text of the listing's nth instruction into texts[asked[n]].
func readListing(listing string, asked []int, texts []string) {
	for line := range strings.Lines(listing) {
		line, isCode := strings.CutPrefix(strings.TrimSpace(line), "/*")
		digits, text, _ := strings.Cut(line, "*/")
		address, err := strconv.ParseInt(digits, 16, 64)
		if isCode && err == nil {
			text = strings.Trim(text, " ;")
			texts[asked[address/wordBytes]] = withRelativeTarget(text, address)
		}
	}
	// nvdisasm passes over some bad words in silence.
	for _, i := range asked {
		if texts[i] == "" {
			texts[i] = undecodable
		}
	}
}

// withRelativeTarget makes a branch's text independent of where in the batch it stood.
func withRelativeTarget(text string, address int64) string {
	_, mnemonic, _ := split(text)
	opcode, _, _ := strings.Cut(mnemonic, ".")
	if !printsAddress[opcode] || strings.Contains(mnemonic, ".ABS") {
		return text
	}
	start := strings.LastIndexByte(text, ' ') + 1
	target, err := strconv.ParseInt(text[start:], 0, 64)
	if err != nil || opcode == "WARPSYNC" && !strings.Contains(mnemonic, ".COLLECTIVE") {
		return text
	}
	return fmt.Sprintf("%s%#x", text[:start], target-address)
}

var printsAddress = setOf("BRA BSSY CALL RET LEPC WARPSYNC")
