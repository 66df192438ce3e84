package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

var onTerminal = sync.OnceValue(func() bool { return term.IsTerminal(int(os.Stderr.Fd())) })

// progressBar shows how far work has come, if standard error is a terminal. A bar that cannot be drawn fails nothing.
type progressBar struct {
	mu   sync.Mutex
	bar  *progressbar.ProgressBar
	step string
}

func (p *progressBar) show(step string, done, total int64) {
	if !onTerminal() || total <= 0 {
		return
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil || step != p.step || total != p.bar.GetMax64() {
		p.clear()
		p.step = step
		p.bar = newBar(step, total)
	}
	_ = p.bar.Set64(min(done, total))
}

func newBar(step string, total int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(step),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetPredictTime(true),
	)
}

// finish takes the bar off the terminal, so that something else can be printed.
func (p *progressBar) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

// clear needs mu to be held.
func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
