package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// app is what every command shares.
type app struct {
	arguments []string
	json      bool
	logFormat choice
	logLevel  choice
	logger    *slog.Logger
	logs      logSink
	progress  progressBar
	// running is set once the arguments have been accepted. Any error before that is one of usage.
	running bool
}

func (a *app) addFlags(flags *pflag.FlagSet) {
	a.logFormat, a.logLevel = oneOf("text", "json"), oneOf("info", "debug", "warn", "error")
	flags.BoolVar(&a.json, "json", false, "print results as JSON")
	flags.Var(&a.logFormat, "log-format", "how to write logs")
	flags.Var(&a.logLevel, "log-level", "the least that is logged")
}

func (a *app) prepare(command *cobra.Command, _ []string) error {
	if err := applyEnvironment(command.Flags()); err != nil {
		return err
	}
	if err := cmp.Or(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
		return err
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(a.logLevel.value)); err != nil {
		return err
	}
	a.logs.redirect(os.Stderr)
	a.logger = slog.New(logHandler(a.logFormat.value, &a.logs, level))
	slog.SetDefault(a.logger)
	a.running = true
	return nil
}

func logHandler(format string, out io.Writer, level slog.Level) slog.Handler {
	if format == "json" {
		return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: logWithFlags})
	}
	return slog.NewTextHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: logWithFlags})
}

// applyEnvironment gives each flag that was not set the value of its variable. A flag that may be
// repeated takes a value from each line.
func applyEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "RLFS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		values := []string{os.Getenv(variable)}
		if flag.Changed || values[0] == "" || flag.Name == "help" || flag.Name == "version" {
			return
		}
		if _, repeats := flag.Value.(pflag.SliceValue); repeats {
			values = strings.Split(strings.TrimSpace(values[0]), "\n")
		}
		for _, value := range values {
			if problem := flags.Set(flag.Name, value); problem != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, problem))
			}
		}
	})
	return err
}

// limitHeap makes Go collect garbage before it passes a budget, unless GOMEMLIMIT says otherwise.
func limitHeap(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
}
