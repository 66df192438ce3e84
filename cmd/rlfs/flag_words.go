package main

import (
	"log/slog"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/pflag"
)

// optionName is how the libraries name an option in their advice. They do not know whether it is set
// by a flag, a field of a request or a field of a Go struct.
var optionName = regexp.MustCompile(`‹[a-z]+(_[a-z]+)*›`)

var toFlag = strings.NewReplacer("‹", "--", "_", "-", "›", "")

// withFlags spells the options that a message names as flags: ‹allow_data› is --allow-data. Any other word
// between those marks is a user's text, and stays.
func withFlags(message string) string {
	return optionName.ReplaceAllStringFunc(message, func(marked string) string {
		flag := toFlag.Replace(marked)
		if !isFlag(flag) {
			return marked
		}
		return flag
	})
}

// allFlags is filled when it is first needed. It cannot have an initialiser, since the commands use withFlags.
var allFlags struct {
	once sync.Once
	set  map[string]bool
}

// isFlag reports whether any command has a flag, given with its dashes.
func isFlag(name string) bool {
	allFlags.once.Do(func() {
		allFlags.set = map[string]bool{}
		for _, command := range (&app{}).rootCommand().Commands() {
			command.Flags().VisitAll(func(flag *pflag.Flag) { allFlags.set["--"+flag.Name] = true })
		}
	})
	return allFlags.set[name]
}

// flagSpeller is withFlags as the Replacer that the libraries take.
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
