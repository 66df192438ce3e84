package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// app is what every command shares.
type app struct {
	// arguments are those after the program's name. A daemon is started with them.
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
	a.logFormat = oneOf("text", "json")
	a.logLevel = oneOf("info", "debug", "warn", "error")

	flags.BoolVar(&a.json, "json", false, "print results as JSON")
	flags.Var(&a.logFormat, "log-format", "how to write logs")
	flags.Var(&a.logLevel, "log-level", "the least that is logged")
}

// prepare runs before every command. It checks the flags itself, since cobra would do so only after running has been set.
func (a *app) prepare(command *cobra.Command, _ []string) error {
	if err := applyEnvironment(command.Flags()); err != nil {
		return err
	}
	if err := command.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := command.ValidateFlagGroups(); err != nil {
		return err
	}
	if err := a.startLogging(); err != nil {
		return err
	}

	a.running = true
	return nil
}

// applyEnvironment gives each flag that was not set the value of its variable. It reports every bad value at once.
func applyEnvironment(flags *pflag.FlagSet) error {
	var problems []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}

		variable := "RLFS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		for _, value := range valuesFor(flag, os.Getenv(variable)) {
			if err := flags.Set(flag.Name, value); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", variable, err))
			}
		}
	})
	return errors.Join(problems...)
}

// valuesFor splits a variable's text. A flag that may be repeated takes a value from each line.
func valuesFor(flag *pflag.Flag, text string) []string {
	if text == "" {
		return nil
	}
	if _, repeats := flag.Value.(pflag.SliceValue); repeats {
		return strings.Split(strings.TrimSpace(text), "\n")
	}
	return []string{text}
}

// limitHeap makes Go collect garbage before it passes a budget, unless GOMEMLIMIT says otherwise.
func limitHeap(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
}

// require marks flags that have just been defined as required.
func require(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
}
