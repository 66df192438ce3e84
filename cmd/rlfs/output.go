package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/rlfs/rlfs/internal/platform/display"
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
		fmt.Fprintln(os.Stderr, "rlfs:", display.Lines(withFlags(notice)))
	}
}
