package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// result prints what a command has to say: the value with --json, and otherwise the text.
func (a *app) result(value any, format string, args ...any) error {
	if a.progress.finish(); a.json {
		return writeJSON(os.Stdout, value)
	}
	_, err := fmt.Printf(format+"\n", args...)
	return err
}

// buffered runs work that prints many lines. What it has printed comes out even if it fails.
func (a *app) buffered(work func(*bufio.Writer) error) error {
	out := bufio.NewWriter(os.Stdout)
	if err := work(out); err != nil {
		_ = out.Flush() // the failure of the work says more
		return err
	}
	return out.Flush()
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// notify tells the user things beside the result.
func (a *app) notify(notices ...string) {
	a.progress.finish()
	for _, notice := range notices {
		fmt.Fprintln(os.Stderr, "rlfs:", printable(withFlags(notice), '\n'))
	}
}

// printable spells out control characters, except one, so that text from a lake cannot drive a terminal.
func printable(text string, except rune) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != except {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// cell is a text that stays within one cell of a table.
func cell(text string) string { return printable(text, ' ') }

func bytesText(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}

// progressBar shows how far work has come, if standard error is a terminal.
type progressBar struct {
	mu   sync.Mutex
	bar  *progressbar.ProgressBar
	step string
}

var onTerminal = sync.OnceValue(func() bool { return term.IsTerminal(int(os.Stderr.Fd())) })

func (p *progressBar) show(step string, done, total int64) {
	if !onTerminal() || total <= 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil || step != p.step || total != p.bar.GetMax64() {
		p.clear()
		p.step, p.bar = step, progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(step),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(true))
	}
	_ = p.bar.Set64(min(done, total)) // a bar that cannot be drawn fails nothing
}

func (p *progressBar) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // as above
		p.bar = nil
	}
}

// logSink is where logs go, which changes when a mount leaves its terminal.
type logSink struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *logSink) redirect(out io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = out
}

func (l *logSink) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}
