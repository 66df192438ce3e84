// Command rlfs mounts a lakehouse as a read-only directory tree, and changes it.
//
// There is a file here for each command, and one named *_flags.go for each set of flags that commands share.
// They hold flags, wiring and printing only.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	_ "time/tzdata" // --time-zone must work where the system has no zone files

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	os.Exit(run(ctx, os.Args))
}

var exitCodes = map[fault.Kind]int{
	fault.Failed:   1,
	fault.Invalid:  1,
	fault.NotFound: 1,
	fault.Usage:    2,
	fault.Conflict: 3,
	fault.Fenced:   4,
	fault.Unknown:  5,
}

// silentExit is an exit status that needs no message.
type silentExit int

func (s silentExit) Error() string { return fmt.Sprint("exit status ", int(s)) }

// run returns the exit code.
func run(ctx context.Context, commandLine []string) int {
	a := &app{}
	err := a.execute(ctx, commandLine)
	a.progress.finish()
	if err != nil {
		return a.reportFailure(os.Stderr, err)
	}
	return 0
}

// reportFailure prints an error, and returns its exit code.
func (a *app) reportFailure(out io.Writer, err error) int {
	if status, ok := errors.AsType[silentExit](err); ok {
		return int(status)
	}

	code := exitCodes[fault.KindOf(err)]
	message := withFlags(err.Error())
	if a.json {
		_ = json.NewEncoder(out).Encode(map[string]any{"error": message, "exit_code": code}) // there is nowhere left to report to
	} else {
		fmt.Fprintln(out, "rlfs:", display.Lines(message))
	}
	return code
}

func (a *app) execute(ctx context.Context, commandLine []string) error {
	a.arguments = commandLine[1:]
	if isDaemon() {
		a.arguments = restoreAddresses(a.arguments)
	}
	if filepath.Base(commandLine[0]) == mountHelper {
		translated, err := a.mountHelperArguments(a.arguments)
		if err != nil {
			return err
		}
		if translated == nil {
			return nil
		}
		a.arguments = translated
	}

	root := a.rootCommand()
	root.SetArgs(a.arguments)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.running {
		return fault.Usage.Errorf("%w\nusage: %s\nsee: %s --help", err, command.UseLine(), command.CommandPath())
	}
	return err
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "rlfs",
		Short: "Mount a lakehouse as a read-only directory tree",
		Long: `rlfs mounts a lakehouse as a read-only directory tree. Every snapshot is a folder, and a
table's data/ is plain Parquet that holds exactly its rows.

ROOT is a local folder, or an s3://, gs:// or azblob:// URL with a path.
Every flag can also be set as a variable: --cache-dir is RLFS_CACHE_DIR.
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 conflict, 4 another writer, 5 outcome unknown.`,
		Example: `  rlfs init lake
  rlfs append lake flights flights.parquet --create
  rlfs mount lake mnt --daemon
  duckdb -c "SELECT count(*) FROM 'mnt/@snapshot/1/main/flights/data/*.parquet'"`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.prepare,
	}
	a.addFlags(root.PersistentFlags())

	addGroup(root, "Start", a.demoCommand(), a.initCommand(), a.importCommand())
	addGroup(root, "Read",
		a.mountCommand(), a.unmountCommand(), a.warmCommand(), a.lsCommand(), a.catCommand(), a.cpCommand(),
		a.gatewayCommand(), a.sqlCommand(), a.serveCommand(), a.logCommand(), a.diffCommand(), a.exportCommand())
	addGroup(root, "Change",
		a.createCommand(), a.appendCommand(), a.deleteCommand(), a.updateCommand(), a.upsertCommand(), a.alterCommand(),
		a.renameCommand(), a.dropCommand(), a.viewCommand(), a.commentCommand(), a.tagCommand(), a.restoreCommand(),
		a.revertCommand(), a.applyCommand(), a.captureCommand(), a.sealCommand())
	addGroup(root, "Stage", a.cloneCommand(), a.branchCommand(), a.publishCommand())
	addGroup(root, "Operate",
		a.writerCommand(), a.statusCommand(), a.compactCommand(), a.expireCommand(), a.gcCommand(), a.holdersCommand(), a.verifyCommand())
	root.AddCommand(a.versionCommand())

	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			command.Example = "  source <(rlfs completion bash)"
		}
	}
	return root
}

// addGroup lists commands under a title. Help shows their flags in the order in which they are defined.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		command.Flags().SortFlags = false
		root.AddCommand(command)
	}
}
