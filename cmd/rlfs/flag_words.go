package main

import (
	"log/slog"
	"regexp"
	"strings"
)

// optionName is how the libraries name an option in their advice. They do not know whether it is set
// by a flag, a field of a request or a field of a Go struct.
var optionName = regexp.MustCompile(`‹[a-z]+(_[a-z]+)*›`)

var toFlag = strings.NewReplacer("‹", "--", "_", "-", "›", "")

// withFlags spells the options that a message names as flags: ‹allow_data› is --allow-data.
func withFlags(message string) string {
	return optionName.ReplaceAllStringFunc(message, toFlag.Replace)
}

// flagSpeller is withFlags as an fsnode.Replacer.
type flagSpeller struct{}

func (flagSpeller) Replace(message string) string { return withFlags(message) }

// allWithFlags never returns nil, which JSON would show as null.
func allWithFlags(messages []string) []string {
	spelled := make([]string, len(messages))
	for i, message := range messages {
		spelled[i] = withFlags(message)
	}
	return spelled
}

func logWithFlags(_ []string, attr slog.Attr) slog.Attr {
	if err, isError := attr.Value.Any().(error); isError {
		return slog.String(attr.Key, withFlags(err.Error()))
	}
	if attr.Key == slog.MessageKey {
		return slog.String(attr.Key, withFlags(attr.Value.String()))
	}
	return attr
}
