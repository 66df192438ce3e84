package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// result prints what a command has to say: the value with --json, and otherwise the text.
func (a *app) result(value any, format string, args ...any) error {
	a.progress.finish()
	if a.json {
		return writeJSON(os.Stdout, value)
	}
	_, err := fmt.Printf(format+"\n", args...)
	return err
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

// counted is a count with its noun, such as "1 file" or "1,200 files".
func counted(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}
