package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// progress is a moving bar at a terminal, and elsewhere a line now and then.
type progress struct {
	bar          *progressbar.ProgressBar
	first, total int
	start, next  time.Time
	every        time.Duration
}

func newProgress(done, total int) *progress {
	p := &progress{first: done, total: total, start: time.Now(), every: 5 * time.Second}
	if isTerminal(os.Stderr) && done < total {
		p.every = 100 * time.Millisecond
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	p.next = p.start.Add(p.every)
	return p
}

// due reports whether it is time to call show.
func (p *progress) due() bool { return time.Now().After(p.next) }

// show takes the steps done, and what else to say.
func (p *progress) show(done int, detail string) {
	p.next = time.Now().Add(p.every)
	speed := float64(max(done-p.first, 1)) / time.Since(p.start).Seconds()
	text := fmt.Sprintf("%s, %.0f steps/s, %s left", detail, speed, time.Duration(float64(p.total-done)/speed)*time.Second)
	if p.bar == nil {
		note("%d%%: %s", 100*done/max(p.total, 1), text)
		return
	}
	p.bar.Describe(text)
	_ = p.bar.Set(min(done, p.total-1))
}

func (p *progress) close() {
	if p.bar != nil {
		fmt.Fprint(os.Stderr, "\r\x1b[K") // the whole line, with any ^C that the terminal echoed
	}
}
