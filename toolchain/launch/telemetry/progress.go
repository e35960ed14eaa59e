package telemetry

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	progressDelay    = time.Second // a run that ends sooner shows nothing
	progressInterval = 250 * time.Millisecond
	progressWidth    = 79 // a line that wraps cannot be erased
	eraseLine        = "\r\x1b[K"
)

// Progress keeps one line of a terminal up to date with the step that is running.
type Progress struct {
	terminal io.Writer
	began    time.Time
	stop     chan struct{}
	drawing  sync.WaitGroup

	mutex            sync.Mutex
	step             string
	iteration, times []uint32
	drawn            bool
}

// StartProgress draws until Stop.
func StartProgress(terminal io.Writer) *Progress {
	p := &Progress{terminal: terminal, began: time.Now(), stop: make(chan struct{})}
	p.drawing.Go(func() {
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-p.stop:
				return
			case <-time.After(wait):
				p.draw()
			}
		}
	})
	return p
}

// Starting notes the step that now runs, with the iteration and length of each repeat around it.
func (p *Progress) Starting(step string, iteration, times []uint32) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.step = step
	p.iteration = append(p.iteration[:0], iteration...)
	p.times = append(p.times[:0], times...)
}

func (p *Progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	line := fmt.Sprintf("[%v]", time.Since(p.began).Truncate(time.Second))
	for depth, i := range p.iteration {
		line += fmt.Sprintf(" %d/%d", i+1, p.times[depth])
	}
	p.show(fmt.Sprintf("%.*s", progressWidth, fmt.Sprintf("%s %q", line, p.step)))
}

// show replaces the line. A terminal that takes no output is no reason to stop the run.
func (p *Progress) show(line string) {
	if line != "" || p.drawn {
		_, _ = io.WriteString(p.terminal, eraseLine+line)
	}
	p.drawn = line != ""
}

// Stop erases the line.
func (p *Progress) Stop() {
	close(p.stop)
	p.drawing.Wait()
	p.show("")
}
